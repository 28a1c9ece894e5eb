"""Judge a rule by the results that a pilot has so far."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from scout.arrays import Flags, Integers
from scout.cohorts.cohort import Caution, Cohort
from scout.cohorts.notes import Notes
from scout.cohorts.reading.choices import Choices
from scout.cohorts.reading.outcome import read_outcome
from scout.measures.untested import with_the_untested
from scout.rules.build import screen_cohort
from scout.rules.evidence import CONFIRMED, CONTINUE, STOP, Evidence
from scout.rules.rule import Rule, Screened
from scout.rules.split import first_of_each, people_of, person_numbers
from scout.rules.ward import ACTION, AUDIT, SKIP, WardFile
from scout.words import count_of, exact_percent

# A shortfall or excess of audits that chance would give this rarely is taken to be real.
_IMPLAUSIBLE = 0.001


@dataclass(frozen=True, eq=False)
class RuleCheck:
    """What a pilot says of a rule so far. Get one from `check_rule`, as often as you like.

    At most a share `delta` of pilots ever get a wrong verdict. That fails if the audits are not
    drawn at random, or if the share missed changes during the pilot.

    Attributes:
        verdict: "stop" if the rule is shown to miss more than its limit, "confirmed" if less, and
            otherwise "continue". With groups: "stop" if any is, and "confirmed" if all are.
        history: One row for each confirmed case, in order, with its `group`, that group's `cases`
            and `skipped` cases so far, the `estimate` of the share missed, its `low` and `high`
            ends, and the group's `verdict` at that point.
        notes: Anything that was wrong with the patients' data, or that holds a verdict back.
    """

    verdict: str
    history: pd.DataFrame
    notes: list[str]
    audit: float
    patients: int
    # The patients who should have a result by the pilot's design, and have none yet.
    waiting: int
    # False if the audits are far too few or too many, which skews the interval.
    audits_add_up: bool


def evidence_for(rule: Rule, audit: float) -> Evidence:
    """For one group. Those with no cut-off are tested throughout, and need no check."""
    return Evidence(rule.max_missed, rule.delta / len(certified_groups(rule)), AUDIT.checked(audit))


def certified_groups(rule: Rule) -> list[str]:
    return [cutoff.group for cutoff in rule.cutoffs if cutoff.value is not None]


def check_rule(rule: Rule, cohort: Cohort, *, audit: float = 1.0) -> RuleCheck:
    """Say whether a pilot should continue, stop, or has confirmed the rule.

    Args:
        rule: From `build_rule` or `read_rule`.
        cohort: The pilot's patients who have a result, in order: all whom the rule flagged, and
            those of the rest who were drawn for an audit. None of them may have built the rule.
        audit: The share of the skipped who were tested anyway. 1 is a silent pilot.

    Raises:
        ValueError: The audit share is not from 0.01 to 1.
    """
    if not isinstance(rule, Rule) or not isinstance(cohort, Cohort):
        raise TypeError("check_rule needs a Rule from build_rule, and a Cohort from read_cohort.")
    # With audits, the patients who have a result lean towards high risk, whatever the units.
    screened = screen_cohort(rule, cohort, judge_units=AUDIT.checked(audit) == 1)
    cases = first_of_each(people_of(cohort), np.asarray(cohort.outcome, dtype=bool))
    verdict, history = _judge(rule, screened, cases, audit)
    notes = _with_faults(screened, [*map(Caution, screened.problems)])
    test = screen_cohort(rule, with_the_untested(cohort)).test
    has_result = np.arange(len(test)) < len(cohort)
    # The unaudited may be left out of a cohort, so only a shortfall of audits means anything.
    unsafe, doubt = _doubt_about_the_audits(test, has_result, audit) or (None, "")
    if unsafe == CONFIRMED:
        notes.insert(0, Caution(doubt))
        verdict = CONTINUE if verdict == CONFIRMED else verdict
    waiting = int(((test | (audit == 1)) & ~has_result).sum())
    return RuleCheck(verdict, history, notes, audit, len(test), waiting, unsafe != CONFIRMED)


def check_ward_file(rule: Rule, ward: WardFile, choices: Choices, audit: float) -> RuleCheck:
    """The file has every patient, so it also shows whether the audits were really done."""
    table, test = ward.columns.table, ward.screened.test
    notes = _with_faults(ward.screened, ward.notes)
    outcome = table.find(choices.outcome, "outcome")
    results = np.full(len(test), np.nan)
    if ward.columns.cells(outcome).notna().any():
        said = Notes()
        results = read_outcome(ward.columns, outcome, choices, said)
        notes += said
    due = test | (audit == 1)
    if action := table.called(ACTION):
        left_out = ~test & (table.cells[action].astype("str").str.casefold() == SKIP).to_numpy()
        if overridden := int((left_out & ~np.isnan(results)).sum()):
            notes.append(
                Caution(
                    f"{count_of(overridden, 'patient')} marked “skip” had a test all the same, and "
                    f"{int((results[left_out] == 1).sum()):,} of them were ill. They were not "
                    "drawn at random, so they do not count towards the verdict. Review them."
                )
            )
        results = np.where(left_out, np.nan, results)
        due = ~left_out & (due | table.cells[action].notna().to_numpy())
    people: Integers = np.arange(len(test))
    if ward.identifiers is not None:
        people = person_numbers(ward.identifiers)
    verdict, history = _judge(rule, ward.screened, first_of_each(people, results == 1), audit)
    if doubt := _doubt_about_the_audits(test, ~np.isnan(results), audit):
        unsafe, note = doubt
        notes.insert(0, Caution(note))
        verdict = CONTINUE if verdict == unsafe else verdict
    waiting = int((due & np.isnan(results)).sum())
    return RuleCheck(verdict, history, notes, audit, len(test), waiting, doubt is None)


def _with_faults(screened: Screened, notes: list[str]) -> list[str]:
    held = Caution("No case is counted until the file has the rule's columns, units and words.")
    return [*notes, *([] if screened.fits_the_rule else [held])]


def _judge(rule: Rule, screened: Screened, cases: Flags, audit: float) -> tuple[str, pd.DataFrame]:
    # If many are tested because of a fault in the file, a clean record says nothing of the rule.
    cases = cases & screened.fits_the_rule
    evidence, parts, verdicts = evidence_for(rule, audit), [], set()
    for group in certified_groups(rule):
        skipped = (~screened.test[cases & (screened.group == group)]).cumsum()
        counts = skipped, np.arange(1, len(skipped) + 1)
        low, high = evidence.interval(*counts)
        so_far = np.select(
            [evidence.stops(*counts), evidence.confirms(*counts)], [STOP, CONFIRMED], CONTINUE
        )
        columns = {"group": group, "cases": counts[1], "skipped": skipped}
        shares = {"estimate": evidence.best_estimate(*counts), "low": low, "high": high}
        parts.append(pd.DataFrame(columns | shares | {"verdict": so_far}))
        verdicts.add(so_far[-1] if len(so_far) else CONTINUE)
    verdict = STOP if STOP in verdicts else CONFIRMED if verdicts == {CONFIRMED} else CONTINUE
    return verdict, pd.concat(parts, ignore_index=True)


def _doubt_about_the_audits(test: Flags, known: Flags, audit: float) -> tuple[str, str] | None:
    """The verdict that cannot be trusted, and why, if the two sides' results are out of step."""
    from scipy.stats import binom  # slow to import

    skipped, flagged = int((~test).sum()), int(test.sum())
    audited, tested = int((known & ~test).sum()), int((known & test).sum())
    share = audit * skipped / (audit * skipped + flagged)
    counts = (
        f"{audited:,} of the {skipped:,} patients whom the rule would skip have a result that "
        f"counts, and {tested:,} of the {flagged:,} whom it would test."
    )
    planned = f"for an audit share of {exact_percent(audit)}"
    if binom.cdf(audited, audited + tested, share) < _IMPLAUSIBLE:
        return CONFIRMED, (
            f"{counts} That is too few {planned}, and would hide missed cases, so the rule cannot "
            "be confirmed. Add the audits' results, or correct the share."
        )
    if binom.sf(audited - 1, audited + tested, share) < _IMPLAUSIBLE:
        return STOP, (
            f"{counts} That is too many {planned}, and would overstate the missed cases, so the "
            "pilot cannot say “stop”. Add the other results, or correct the share."
        )
    return None
