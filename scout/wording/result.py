"""A run's result in a clinician's words. The page, the command and the report all use these."""

from typing import Any

import pandas as pd

from scout.measures.assessment import Assessment
from scout.measures.summary import LimitCheck
from scout.policies.costs import Costs
from scout.policies.limits import Limit, Mistake
from scout.words import count_of, exact_percent, percent

NOT_A_DEVICE = (
    "SCOUT is for exploring and teaching. It is not a medical device: do not use it to decide "
    "about a patient's care."
)
_ABOVE_EARLIER = "Above earlier"
MISTAKE_NAMES = {
    Mistake.ANY: "wrong calls",
    Mistake.MISSED: "missed cases",
    Mistake.FALSE_ALARM: "false alarms",
}


def denominator(limit: Limit) -> str:
    return "the ill" if limit.kind is Mistake.MISSED else "all patients"


def limits_in_words(limits: tuple[Limit, ...]) -> str:
    return " and ".join(
        f"{MISTAKE_NAMES[limit.kind]} within {exact_percent(limit.share)} of {denominator(limit)}"
        for limit in limits
    )


def flip_point_in_words(costs: Costs) -> str:
    return f"A test pays when the risk is above {percent(costs.flip_point, 1)}: the flip point."


def promise(assessment: Assessment) -> str:
    text = assessment.entry.promise.format(
        limit=limits_in_words(assessment.limits), confidence=exact_percent(1 - assessment.delta)
    )
    kinds = [limit.kind for limit in assessment.limits]
    if assessment.costs is not None:
        return f"{text} {flip_point_in_words(assessment.costs)}"
    if assessment.entry.takes("max_missed") and kinds == [Mistake.MISSED]:
        return f"{text} Nobody is treated without a test."
    if assessment.entry.takes("max_missed") and kinds == [Mistake.FALSE_ALARM]:
        return f"{text} Nobody is sent home without a test."
    return text


def headline(assessment: Assessment) -> str:
    calls = assessment.calls
    counts = calls.counts()
    tests = round(100 * counts["tests"] / len(calls))
    if counts["tests"] == len(calls):
        return "Every patient was tested, so no test was saved and no call was wrong."
    if counts["tests"] and tests in (0, 100):
        tested = f"{'Fewer than 1' if tests == 0 else 'More than 99'} in 100 patients were tested"
    else:
        tested = f"{tests} in 100 patients were tested" if tests else "Nobody was tested"
    missed = f"{counts['missed']:,} of the {counts['cases']:,} who were ill"
    share = counts["missed"] / max(counts["cases"], 1)
    frequency = (
        f" (about 1 in {round(1 / share):,})" if counts["missed"] > 1 and share <= 0.25 else ""
    )
    sentence = (
        f"{tested}. {missed} {'was' if counts['missed'] == 1 else 'were'} sent home{frequency}"
    )
    if not calls.treated_untested.any():
        return f"{sentence}."
    alarms = counts["false_alarms"]
    was = "was" if alarms == 1 else "were"
    return f"{sentence}, and {alarms:,} who {was} well {was} called positive without a test."


def verdict(check: LimitCheck) -> str:
    """Whether a limit held, telling a breach on the way from a breach at the end."""
    name = MISTAKE_NAMES[check.limit.kind].capitalize()
    limit = f"the {exact_percent(check.limit.share)} limit"
    final = percent(check.rates[-1], 2 if _is_close(check) else 1)
    ended = f"{name} ended at {final} of {denominator(check.limit)}"
    if not check.above_at_some_point:
        return f"{ended}, and stayed within {limit} throughout."
    first = f"patient {int(check.above.argmax()) + 1:,}"
    if check.above_at_the_end:
        return f"{ended}: above {limit} at the end, having first passed it at {first}."
    return f"{ended}, within {limit} at the end, but were above it at some point, first at {first}."


def _is_close(check: LimitCheck) -> bool:
    return bool(abs(check.rates[-1] - check.limit.share) < 0.001)


def verdicts(assessment: Assessment) -> list[str]:
    if assessment.costs is not None:
        own, best = (c.costs(assessment.costs).mean() for c in (assessment.calls, assessment.best))
        return [
            f"The cost was that of {100 * own:,.0f} needless tests per 100 patients, against "
            f"{100 * best:,.0f} for the {assessment.best_name}. It promises no limit on wrong "
            "calls."
        ]
    sentences = [verdict(check) for check in assessment.checks]
    if not assessment.entry.takes("alpha"):
        sentences.append("This policy promises no limit.")
    elif not assessment.entry.limits_running_rate and limit_status(assessment) == _ABOVE_EARLIER:
        sentences.append("This policy aims only at the final rate.")
    return sentences


def limit_status(assessment: Assessment) -> str:
    if not assessment.checks:
        return "None set"
    if any(check.above_at_the_end for check in assessment.checks):
        return "Ended above"
    return _ABOVE_EARLIER if any(c.above_at_some_point for c in assessment.checks) else "Held"


def curve_names(assessment: Assessment) -> dict[str, str]:
    return {
        assessment.run.policy: assessment.entry.label,
        "oracle": assessment.best_name.capitalize(),
    }


def decision_in_words(decision: "pd.Series[Any]") -> str:
    untested = "called positive without a test" if decision["prediction"] else "sent home"
    return (
        f"This patient was {'tested' if decision['tested'] else untested} (reason: "
        f"{decision['reason']}), with a chance of a test of "
        f"{percent(decision['test_probability'])}. In fact they were "
        f"{'ill' if decision['truth'] else 'well'}."
    )


def auc_in_words(auc: float | None) -> str:
    if auc is None:
        return "There are too few ill or well patients to judge how well the features predict."
    grades = (
        (0.6, "hardly at all, so expect few tests to be saved safely"),
        (0.7, "only weakly"),
        (0.8, "fairly well"),
        (0.9, "well"),
        (0.99, "very well"),
        (2.0, "almost perfectly: check that each is known before the test"),
    )
    grade = next(words for below, words in grades if auc < below)
    return (
        f"These features tell the ill from the well {grade}. Given one patient of each kind, the "
        f"model ranks the ill one higher {count_of(round(100 * auc), 'time')} in 100, where a coin "
        f"would manage 50 (cross-validated AUC {auc:.2f})."
    )
