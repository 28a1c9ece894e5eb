"""Doubts about a pilot's record, each of which holds back the verdict that it would favour."""

import math

from scipy.special import bdtr, bdtrc

from scout.cohorts.schema.results import Result
from scout.pilots.evidence import CONFIRMED, STOP
from scout.pilots.record import Record
from scout.rules.rule import Rule
from scout.rules.scoring import TEST
from scout.words import exact_percent, percent

# A shortfall or excess of audits that chance would give this rarely is taken to be real.
_IMPLAUSIBLE = 0.001
# Patients differ a little from any study's, so only odds that are this much lower are doubted.
_FAR_FEWER = 2 / 3


def doubts_about_the_audits(rule: Rule, record: Record) -> dict[str, str]:
    """The verdicts that cannot be trusted, each with the reason."""
    spared = record.says != TEST
    audited, skipped = int((spared & record.is_ordered).sum()), int(spared.sum())
    counts = f"{audited:,} of the {skipped:,} patients whom the rule would not test were audited."
    doubts = {}
    if audited < skipped:
        if bdtr(audited, skipped, record.audit) < _IMPLAUSIBLE:
            doubts[CONFIRMED] = counts
        elif audited and bdtrc(audited - 1, skipped, record.audit) < _IMPLAUSIBLE:
            doubts[STOP] = counts
    doubts = _against_the_study(rule, record, has_the_unaudited=audited < skipped) | doubts
    planned = f"for an audit share of {exact_percent(record.audit)}"
    consequences = {
        CONFIRMED: f"That is too few {planned}, and would hide missed cases, so the rule cannot be "
        "confirmed. Add the audits' results, or correct the share.",
        STOP: f"That is too many {planned}, and would overstate the missed cases, so the pilot "
        "cannot say “stop”. Add the other patients, or correct the share.",
    }
    return {verdict: f"{facts} {consequences[verdict]}" for verdict, facts in doubts.items()}


def _against_the_study(rule: Rule, record: Record, *, has_the_unaudited: bool) -> dict[str, str]:
    """Rows that were left out show only here. It counts the well, whom prevalence cannot move."""
    counted = record.has(Result.WELL) | record.is_out
    spared, total = int((counted & (record.says != TEST)).sum()), int(counted.sum())
    if not total or not rule.estimate.unseen_well:
        return {}

    def share(tested: float, audit: float) -> float:
        return audit * (1 - tested) / (audit * (1 - tested) + tested)

    usual, most_tested = rule.estimate.needless.share, rule.estimate.needless.interval[1]
    facts = (
        f"Of the {total:,} tested patients who are not known to be ill, the rule would have spared "
        f"{spared:,}, where the study predicts about {percent(share(usual, record.audit))}."
    )
    fewest = share(most_tested, _FAR_FEWER * record.audit)
    if bdtr(spared, total, fewest) < _IMPLAUSIBLE:
        return {CONFIRMED: facts}
    # With no unaudited row, either those were left out or everyone was tested after all.
    is_nearer_to_everyone = spared / total > share(usual, math.sqrt(record.audit))
    could_be_everyone = record.audit < 1 and not has_the_unaudited
    return {STOP: facts} if could_be_everyone and is_nearer_to_everyone else {}


def few_audits_are_back(record: Record) -> str | None:
    """The looks allow for this. But it may be a pilot whose audit share nobody gave."""
    spared, is_back = record.says != TEST, record.is_ordered & ~record.is_out
    audits, tests = (record.is_ordered & side for side in (spared, ~spared))
    if audits.sum() < 20 or not tests.any() or is_back[audits].mean() >= is_back[tests].mean() / 2:
        return None
    return (
        f"Only {int(is_back[audits].sum()):,} of the {int(audits.sum()):,} audits are back, which "
        "is too few to go by. If only a share of the skipped were to be tested, give that share."
    )
