"""Who carries the mistakes. A limit is promised only for the whole group."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from scout.cohorts.cohort import Cohort
from scout.cohorts.reading.names import names_personal_details
from scout.cohorts.reading.table import cell_text
from scout.measures.assessment import Assessment
from scout.measures.proportions import Proportion
from scout.measures.summary import Calls, LimitCheck
from scout.policies.limits import Limit, Mistake
from scout.wording.accuracy import measures
from scout.wording.result import MISTAKE_NAMES
from scout.words import percent

FEWEST_CASES = 20
SUBGROUP_CAVEAT = (
    "A limit is promised only for the whole group. A subgroup carries more than its share when the "
    "whole of its 95% interval lies above the whole group's rate. With many subgroups, one may do "
    f"so by chance. Under {FEWEST_CASES} cases are too few to judge. A figure does not apply where "
    "it counts nobody, or is 100% by construction."
)
# Smaller categories are pooled, so that no row of a table describes one person.
_SMALLEST_GROUP = 5
_MOST_GROUPS = 12


def subgroup_columns(cohort: Cohort) -> list[str]:
    """The columns that divide patients into groups, whether or not they are features."""
    columns = {**dict(cohort.features.items()), **dict(cohort.extra.iloc[:, :-1].items())}
    return [
        str(name)
        for name, column in columns.items()
        if name != cohort.identifier
        and not names_personal_details(str(name))
        and (pd.api.types.is_numeric_dtype(column) or column.nunique() <= len(column) / 10)
        and column.nunique() > 1
    ]


def _groups(values: "pd.Series[Any]") -> "pd.Series[Any]":
    if pd.api.types.is_numeric_dtype(values) and values.nunique() > 6:
        quartiles = values.quantile([0.25, 0.5, 0.75], interpolation="nearest")
        cuts = np.unique([float(f"{quartile:.3g}") for quartile in quartiles])
        texts = [f"{cut:,.10g}" for cut in cuts]
        between = [f"{low} to under {high}" for low, high in pairwise(texts)]
        labels = [f"under {texts[0]}", *between, f"{texts[-1]} or more"]
        bands = pd.cut(values, [-np.inf, *cuts, np.inf], right=False, labels=labels)
        return bands.cat.add_categories("not recorded").fillna("not recorded")
    codes, distinct = pd.factorize(values, sort=True)
    counts = np.bincount(codes[codes >= 0], minlength=len(distinct))
    largest = set(np.argsort(-counts, kind="stable")[:_MOST_GROUPS])
    labels = [
        cell_text(value) if i in largest and counts[i] >= _SMALLEST_GROUP else "all smaller groups"
        for i, value in enumerate(distinct)
    ]
    labels.append("not recorded")
    return pd.Series(pd.Categorical(np.array(labels)[codes], list(dict.fromkeys(labels))))


def subgroup_table(assessment: Assessment, column: str) -> pd.DataFrame:
    values = assessment.cohort.column(column)
    groups = _groups(values.iloc[assessment.run.decisions["row"]].reset_index(drop=True))
    whole = assessment.calls
    shown = [measure.name for measure in measures(whole)]
    rows = []
    for label in groups.cat.remove_unused_categories().cat.categories:
        calls = whole.among((groups == label).to_numpy())
        own = {m.name: m.value for m in measures(calls)}
        rows.append(
            {
                "Subgroup": label,
                "Reading": _reading(calls, whole, assessment.limits),
                "Patients": len(calls),
                "Tested": percent(calls.tested.mean()),
                "Ill": int(calls.ill.sum()),
                "Missed": int(calls.missed.sum()),
                "False alarms": int(calls.false_alarms.sum()),
            }
            | {
                name: f"{own[name].with_interval()} of {own[name].total:,}"
                if name in own
                else "does not apply"
                for name in shown
            }
        )
    return pd.DataFrame(rows)


def in_two_parts(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The counts, and the accuracy. Side by side they are too wide for a page."""
    counts = table.loc[:, :"False alarms"]
    return counts, table.drop(columns=counts.columns[1:])


def _rate(calls: Calls, kind: Mistake) -> Proportion:
    check = LimitCheck.of(calls, Limit(kind, 0.0))
    return Proportion(int(check.mistakes[-1]), int(check.totals[-1]))


def _reading(calls: Calls, whole: Calls, limits: tuple[Limit, ...]) -> str:
    too_few = calls.ill.sum() < FEWEST_CASES
    for kind in (Mistake.MISSED, Mistake.FALSE_ALARM):
        own = _rate(calls, kind)
        if own.count >= 3 and own.interval[0] > _rate(whole, kind).share:
            return f"⚠ More than its share of {MISTAKE_NAMES[kind]}" + (
                " (few cases)" * int(too_few)
            )
    if too_few:
        return "Too few cases to judge"
    if any(_rate(calls, limit.kind).share > limit.share for limit in limits):
        return "Above the whole group's limit"
    return "No excess shown"
