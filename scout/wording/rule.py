"""What a rule promises and saves, what it is set beside, and how it did on later patients."""

import pandas as pd

from scout.measures.proportions import Proportion
from scout.rules.certificate import TooFewCasesError, cases_needed, strictest_limit
from scout.rules.later import Later
from scout.rules.recipe import Tally
from scout.rules.rule import REBUILD, Cutoff, Rule
from scout.rules.study import Alternatives
from scout.wording.rule_card import TITLES, at_the_cutoff
from scout.wording.untested import AMONG_THE_TESTED, UNKNOWN
from scout.words import count_of, exact_percent, listed, percent, quoted

TESTED, MISSED = "Tested (95% interval)", "Cases missed (95% interval)"
ONE_RULE_ONLY = (
    "The certificate covers one rule, chosen in advance. Choose by what suits the ward: trying "
    "forms, columns or seeds until one saves the most is not covered."
)
NO_DAYS = (
    "Nothing says when these patients came, so the rule could not be tried on later ones. If the "
    "patients change, a fixed rule can miss many more cases, and only a pilot will show it."
)


def in_every(share: float) -> str:
    """A chosen share as a natural frequency.

    >>> in_every(0.05), in_every(0.025)
    ('5 in every 100', '25 in every 1,000')
    """
    whole = next((n for n in (100, 1000) if round(share * n, 9) % 1 == 0), 10_000)
    return f"{round(share * whole, 9):g} in every {whole:,}"


def quote(rule: Rule) -> str:
    """One sentence for a committee."""
    saved = round(100 * (1 - rule.estimate.tested))
    saving = f"spares about {saved} in every 100 patients the test"
    who = "who had a result " if rule.estimate.without_a_result else ""
    where = f" in each group of {quoted(rule.limit_by)}" if rule.limit_by else ""
    return (
        f"If new patients resemble the {rule.estimate.patients:,} {who}in this study, this rule "
        f"{saving if saved else 'saves next to no tests'} and, with "
        f"{exact_percent(1 - rule.delta)} confidence, misses at most {in_every(rule.max_missed)} "
        f"cases{where} in the long run."
    )


def scope(rule: Rule) -> str | None:
    if not rule.estimate.without_a_result:
        return None
    return (
        f"Its figures are {AMONG_THE_TESTED}, so this rule is only for patients who would be "
        "tested today. The study left out "
        f"{count_of(rule.estimate.without_a_result, 'patient')} with no result, and says nothing "
        "about cases among them."
    )


def basis(rule: Rule) -> str:
    """Where the quoted figures come from."""
    counts, (low, high) = rule.estimate, rule.estimate.tested_interval
    certifying = count_of(sum(cutoff.set_aside for cutoff in rule.cutoffs), "case")
    saving = f"(95% interval {percent(1 - high)} to {percent(1 - low)})"
    if rule.form == "score":
        return (
            f"The cut-off was certified on {certifying}, and the saving {saving} counted on all "
            "the patients. That assumes that the score was not developed on them."
        )
    return (
        f"The cut-off was certified on {certifying} that were set aside. The saving {saving} was "
        f"estimated on {counts.unseen_cases + counts.unseen_well:,} patients that the rule was not "
        "built on."
    )


def uncertified_groups(rule: Rule) -> list[str]:
    delta = rule.delta / len(rule.cutoffs)
    needed = cases_needed(rule.max_missed, delta)

    def sentence(cutoff: Cutoff) -> str:
        limit = strictest_limit(cutoff.cases, delta)
        remedy = f" They could certify a limit of {exact_percent(limit)}." if limit else ""
        if cutoff.cases >= needed:
            remedy = " Some of them were needed to build the rule."
        return (
            f"Everyone whose {quoted(rule.limit_by)} is {quoted(cutoff.group)} is tested. A "
            f"cut-off for that group takes {count_of(needed, 'case')}, and it has "
            f"{cutoff.cases:,}.{remedy}"
        )

    return [sentence(cutoff) for cutoff in rule.cutoffs if cutoff.value is None]


def cautions(rule: Rule) -> list[str]:
    """The terminal, the page, the report and the printed card all give these."""
    found = [*filter(None, [scope(rule)]), *uncertified_groups(rule)]
    if rule.estimate.has_repeat_visits:
        found.append(
            "Some patients came more than once, so the limit is certified for a patient's first "
            "positive visit only. It says nothing of later ones."
        )
    return [*found, *[REBUILD] * bool(rule.format_1)]


def _counted(part: Proportion) -> str:
    return f"{part.count:,} of {part.total:,}: {part.with_interval()}" if part.total else "no cases"


def _cells(tally: Tally) -> dict[str, str]:
    return {TESTED: tally.tested.with_interval(0), MISSED: _counted(tally.missed)}


def side_by_side(found: Alternatives) -> pd.DataFrame:
    rows: list[tuple[str, ...]] = []
    for recipe, rule in found.rules.items():
        name = TITLES[recipe.form] + (f" {quoted(recipe.score)}" if recipe.score else "")
        if isinstance(rule, TooFewCasesError):
            rows.append((name, "everyone", "none", f"Nothing is certified. {rule}"))
            continue
        counts, (low, high) = rule.estimate, map(percent, rule.estimate.tested_interval)
        missed = _counted(Proportion(counts.missed, counts.unseen_cases))
        assumes = "New patients resemble these" + (
            ", and the score was developed elsewhere." if recipe.score else "."
        )
        rows.append((name, f"{percent(counts.tested)} ({low} to {high})", missed, assumes))
    if found.practice and found.untested and found.practice.tested.share == 1:
        rows.append(
            ("Current practice", "everyone with a result", UNKNOWN, "It promises no limit.")
        )
    elif found.practice:
        rows.append(("Current practice", *_cells(found.practice).values(), "It promises no limit."))
    assumes = (
        "Nothing about new patients: it keeps proving its limit by spot checks. It needs a "
        "computer, and every result entered."
    )
    rows.append(("SCOUT with spot checks", *_cells(found.scout).values(), assumes))
    return pd.DataFrame(rows, columns=["Way of deciding", TESTED, MISSED, "What it assumes"])


SIDE_BY_SIDE_NOTE = (
    "A card or model is counted on the patients that it was not built on, and the others on "
    "everyone. A rule's missed cases are among those that set its cut-off, so they are below the "
    "limit by design: rely on the limit itself. SCOUT's figures are one replay, with its learning "
    "included. All take the test to be perfect."
)


def cutoff_table(rule: Rule, cutoffs: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {"Test at": at_the_cutoff(rule, cutoff) + (" (certified)" if certified else "")}
        | _cells(tally)
        for cutoff, tally, certified in cutoffs.itertuples(index=False)
    )


def later_warning(later: Later | TooFewCasesError | None) -> str | None:
    """What must be said before anything else, if the rule went above its limit."""
    return on_later_patients(later) if isinstance(later, Later) and later.went_above else None


def on_later_patients(later: Later | TooFewCasesError | None) -> str:
    if later is None:
        return NO_DAYS
    if isinstance(later, TooFewCasesError):
        return (
            "The earlier patients alone have too few cases to certify a rule, so it could not be "
            "tried on the later ones. Only a pilot will show whether it lasts."
        )
    missed, limit = later.overall.missed, exact_percent(later.max_missed)
    if not missed.total:
        return "There were no cases among the later patients, so they say nothing of the rule."
    facts = (
        f"Built the same way on the first {later.earlier_patients:,} patients, it missed "
        f"{missed.count:,} of the {missed.total:,} later cases ({percent(missed.share, 1)}), "
        f"against a limit of {limit}."
    )
    if later.failures:
        groups = [
            f"{own.missed.count:,} of {own.missed.total:,} in {quoted(group)}"
            for group, own in later.failures.items()
            if own != later.overall
        ]
        where = f" It missed {listed(groups, 12)}." if groups else ""
        return (
            f"A rule like this failed on later patients. {facts}{where} That is more than chance "
            "explains, so do not rely on the certificate."
        )
    if missed.share > later.max_missed:
        return (
            f"A rule like this went above its limit on later patients. {facts} Chance could "
            "explain that, but so could a change in the patients."
        )
    doubt = " They are too few to rule out more." if missed.interval[1] > later.max_missed else ""
    return f"A rule like this stayed within its limit on later patients. {facts}{doubt}"


def scout_instead(later: Later) -> str | None:
    if later.scout is None:
        return None
    tested, missed = later.scout.tested, later.scout.missed
    start = ", started from the same score," if later.cohort.risk_score else ""
    return (
        f"On the same later patients, SCOUT with spot checks{start} tested {percent(tested.share)} "
        f"and missed {missed.count:,} of {missed.total:,} cases ({percent(missed.share, 1)}). The "
        f"rule tested {percent(later.overall.tested.share)}. SCOUT's promise does not need new "
        "patients to resemble the old."
    )


def period_table(later: Later) -> pd.DataFrame:
    return pd.DataFrame(
        {"Period": name, "Patients": tally.tested.total} | _cells(tally)
        for name, tally in later.periods.items()
    )
