"""Warnings about the question being asked, before anyone reads too much into the answer."""

import math

from scout.cohorts.cohort import Cohort
from scout.experiments.cross_validation import cross_validated_rule
from scout.measures.assessment import Assessment
from scout.measures.proportions import Proportion
from scout.models.risk_model import warm_up_count
from scout.policies.limits import Limit, Mistake
from scout.wording.result import MISTAKE_NAMES
from scout.words import count_of, exact_percent, percent, roughly


def needed_to_halve(limit: Limit, delta: float) -> float:
    """How many cases (or patients) it takes before spot checks can fall to about half.

    With no fee, a test probability of ½ needs a rate below log 2, and the gate needs about
    log(1/δ) ≤ rate·A_t. A fee allows a higher rate, but uses up about as much as that gains.
    """
    return math.log(1 / delta) / (math.log(2) * limit.share)


def too_few(cohort: Cohort, limits: tuple[Limit, ...], delta: float) -> str | None:
    """Why this cohort cannot save many tests under these limits, and how large it must be."""
    patients, cases = len(cohort), int(cohort.outcome.sum())
    for limit in limits:
        needed = needed_to_halve(limit, delta / len(limits))
        by_cases = limit.kind is Mistake.MISSED
        unit, count = ("cases", cases) if by_cases else ("patients", patients)
        if count < 2 * needed:
            in_patients = f" (some {roughly(needed * patients / cases)} patients)" if cases else ""
            return (
                f"This cohort has too few {unit} to save many tests while proving a limit of "
                f"{exact_percent(limit.share)} on {MISTAKE_NAMES[limit.kind]}. It has {count:,}. "
                f"It takes about {roughly(needed)} {unit}{in_patients if by_cases else ''} before "
                "even the clearest patients can skip half of their tests, and a few times that for "
                "a large saving."
            )
    fewer, wanted = min(cases, patients - cases), 2 * warm_up_count(cohort.features.shape[1])
    if limits and fewer < wanted:
        kind = "ill" if fewer == cases else "well"
        return (
            f"With only {count_of(fewer, f'{kind} patient')}, the model can hardly learn what they "
            f"look like. With this many features it takes at least {math.ceil(wanted)}, and a few "
            "times that for a large saving."
        )
    return None


def fixed_rule_estimate(cohort: Cohort, limits: tuple[Limit, ...]) -> str:
    calls = cross_validated_rule(cohort, limits)
    missed = Proportion(int(calls.missed.sum()), int(calls.ill.sum()))
    alarms = int(calls.false_alarms.sum())
    return (
        "An estimate, with no guarantee: under cross-validation, the best fixed rule saves "
        f"{percent(1 - calls.tested.mean())} of tests and misses {missed.count:,} of "
        f"{count_of(missed.total, 'case')}, which is {missed.with_interval()} with its 95% interval"
        + (f". It also raises {count_of(alarms, 'false alarm')}." if alarms else ".")
    )


def shortfall(assessment: Assessment) -> list[str]:
    """When the cohort is too small for a policy's limit: the reason, then an estimate instead."""
    if not assessment.entry.takes("delta"):
        return []
    cohort, limits = assessment.cohort, assessment.limits
    reason = too_few(cohort, limits, assessment.delta)
    if reason is None:
        return []
    if min(cohort.outcome.sum(), (1 - cohort.outcome).sum()) < 5:
        return [reason]
    return [reason, fixed_rule_estimate(cohort, limits)]


def empty_promise(assessment: Assessment) -> str | None:
    prevalence = float(assessment.calls.ill.mean())
    for limit in assessment.limits:
        if limit.kind is Mistake.ANY and prevalence <= limit.share:
            return (
                f"Only {percent(prevalence, 1)} of these patients are ill, so sending everyone "
                f"home would already meet a limit of {exact_percent(limit.share)} on wrong calls, "
                "and miss every case. Limit missed cases instead."
            )
    return None
