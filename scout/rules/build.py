"""Build a score without some of the cases, and let those cases certify its cut-off."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from scout.arrays import Flags, Floats
from scout.cohorts.cohort import Cohort
from scout.cohorts.groups import Groups
from scout.cohorts.reading.categories import same_category
from scout.cohorts.reading.table import cell_text
from scout.cohorts.sharing import EVERYONE, is_enough
from scout.cohorts.terms import as_numbers
from scout.models.logistic import Quadratic, fit_logistic
from scout.policies.options import DELTA, LIMIT_BY, MAX_MISSED
from scout.rules.card import build_card
from scout.rules.certificate import (
    certified_cutoff,
)
from scout.rules.checks import (
    check_enough_cases,
    check_listable,
    checked_columns,
    checked_form,
    checked_score,
)
from scout.rules.fields import CategoryField, Field, NumberField, as_texts, common_categories
from scout.rules.items import Item, total_of
from scout.rules.model import FittedModel, Material, plain_values
from scout.rules.rounding import roundest
from scout.rules.rule import WITHHELD, Cutoff, Estimate, Rule, Screened, group_of_each, screen
from scout.rules.split import FEWEST_TO_BUILD_ON, Split, first_of_each, people_of, split_patients
from scout.screening.clinic import Clinic, checked_clinic, conditions_of
from scout.screening.conditions import Condition, Matcher
from scout.settings import column_and_edges
from scout.words import quoted


def build_rule(
    cohort: Cohort,
    *,
    max_missed: float = 0.05,
    delta: float = 0.05,
    form: str | None = None,
    score: str | None = None,
    low_is_bad: bool | None = None,
    columns: Iterable[str] | None = None,
    clinic: Clinic | None = None,
    limit_by: str | tuple[str, Sequence[float]] | None = None,
    seed: int = 0,
) -> Rule:
    """Certify a fixed rule on past patients whose results are all known.

    The certificate covers one rule, chosen in advance. It does not cover the best of several
    forms, sets of columns or seeds, or patients who differ from these.

    Args:
        cohort: The past patients.
        max_missed: The largest share of future cases that the rule may miss.
        delta: The chance, at most, that the certificate is wrong.
        form: "card" (the default) for points to add up by hand, or "model" for the risk model.
        score: A column with an existing score, to certify in place of building one.
        low_is_bad: Whether a low score means more risk, as with SpO₂. It must be given if the
            cases plainly score lower than the well.
        columns: The columns that a card or model may use. By default, the features.
        clinic: Its `always_test` and `max_risk` become part of the rule.
        limit_by: A column, or a column and its band edges, to certify each group of.
        seed: Chooses the patients who are set aside.

    Raises:
        ValueError: A setting is wrong, or the cases are too few. It says how many are needed.
    """
    if not isinstance(cohort, Cohort):
        raise TypeError(
            "build_rule needs a Cohort. Make one from a file or table with read_cohort."
        )
    # A saved rule knows its columns by text, whatever a DataFrame calls them.
    cohort = replace(cohort, features=cohort.features.rename(columns=str))
    max_missed, delta = MAX_MISSED.checked(max_missed), DELTA.checked(delta)
    form, clinic = checked_form(form, score, low_is_bad, columns), checked_clinic(clinic)
    by, edges = (None, ()) if limit_by is None else column_and_edges(LIMIT_BY.checked(limit_by))
    group, labels = _groups(cohort, by, edges)
    always = _always_tested(cohort, conditions_of(clinic))
    each_delta = delta / len(labels)
    cases = first_of_each(people_of(cohort), np.asarray(cohort.outcome, dtype=bool))
    counts = {label: int((cases & (group == label)).sum()) for label in labels}
    spare = 0 if score is not None else FEWEST_TO_BUILD_ON
    check_enough_cases(max(counts.values()), int(cases.sum()), spare, max_missed, each_delta, by)

    items: list[Item]
    if score is not None:
        items = [checked_score(cohort, score, low_is_bad)]
        split = Split(np.zeros(len(cohort), dtype=bool), cases)
    else:
        split = split_patients(cohort, group, max_missed, each_delta, seed)
        material = Material.of(cohort, checked_columns(cohort, columns), split.building)
        model = FittedModel(material, max_missed)
        items = (
            build_card(material, model.log_odds, max_missed) if form == "card" else model.items()
        )

    points = [item.points_of(plain_values(cohort.column(item.column))) for item in items]
    total = total_of(points, len(cohort))
    ceiling = _ceiling(total, cohort, clinic.max_risk)
    scores = np.where(always | np.isnan(total), np.inf, total)
    cutoffs = []
    for label in labels:
        own = split.certifying & (group == label)
        value = certified_cutoff(scores[own], max_missed, each_delta)
        # Everything from here on can only add tests, which keeps the certificate true.
        if value is not None:
            value = min(value, ceiling)
            value = value if score is None else _nobodys_own(value, total, cohort)
        cutoffs.append(Cutoff(label, value, counts[label], int(own.sum())))

    conditions = tuple(shareable(cohort, own) for own in conditions_of(clinic))
    used = [*(c.column for c in conditions), *(item.column for item in items), *filter(None, [by])]
    rule = Rule(
        form=form,
        max_missed=max_missed,
        delta=delta,
        seed=int(seed),
        outcome=None if cohort.outcome.name is None else str(cohort.outcome.name),
        identifier=cohort.identifier,
        always_test=conditions,
        fields=tuple(_field(cohort, name, is_score=name == score) for name in dict.fromkeys(used)),
        items=tuple(items),
        limit_by=by,
        bands=tuple(edges),
        cutoffs=tuple(cutoffs),
        estimate=Estimate(0, 0, 0, 0, 0, 0),
    )
    return replace(rule, estimate=_estimate(rule, cohort, ~split.building))


def screen_cohort(rule: Rule, cohort: Cohort, *, judge_units: bool = False) -> Screened:
    parts = [part.reset_index(drop=True) for part in (cohort.features, cohort.extra)]
    table = pd.concat(parts, axis=1)
    table = table.loc[:, ~table.columns.duplicated()]
    return screen(rule, table, judge_units=judge_units)


def _groups(
    cohort: Cohort, by: str | None, edges: Sequence[float]
) -> tuple[NDArray[np.object_], list[str]]:
    """Each patient's group, and the groups that are large enough to name. The rest are tested."""
    if by is None:
        return np.full(len(cohort), EVERYONE, dtype=object), [EVERYONE]
    check_listable(cohort, by)
    column = plain_values(cohort.column(by))
    labels, group = Groups(by, column, edges).labels, group_of_each(by, column, edges)
    return group, [label for label in labels if is_enough(cohort, group == label)] or [EVERYONE]


def _always_tested(cohort: Cohort, conditions: list[Condition]) -> Flags:
    always = np.zeros(len(cohort), dtype=bool)
    for condition in conditions:
        check_listable(cohort, condition.column)
        column = cohort.column(condition.column)
        always |= Matcher(condition, column).of_column(column)
    return always


def _ceiling(total: Floats, cohort: Cohort, max_risk: float | None) -> float:
    """The highest total that anybody has, or the lowest whose risk is above the clinic's cap."""
    known = ~np.isnan(total)
    totals = total[known] if known.any() else np.zeros(1)
    if max_risk is None or not totals.std():
        return float(totals.max())
    design = np.column_stack([np.ones(len(totals)), (totals - totals.mean()) / totals.std()])
    fit = fit_logistic(
        design, np.asarray(cohort.outcome, dtype=np.float64)[known], Quadratic.ridge(2, 0.1)
    )
    return float(totals[expit(design @ fit.theta) > max_risk].min(initial=totals.max()))


def _nobodys_own(cutoff: float, total: Floats, cohort: Cohort) -> float:
    """A cut-off that few patients share is lowered a little, without passing anybody's score."""
    if is_enough(cohort, total == cutoff):
        return cutoff
    below = float(total[total < cutoff].max(initial=cutoff - 1))
    return roundest(below, cutoff - (cutoff - below) / 100)


def shareable(cohort: Cohort, condition: Condition) -> Condition:
    """The condition as text, without a category that too few patients share.

    A rule tests every category that it does not list, so it need not name that one.
    """
    column, text = cohort.column(condition.column), cell_text(condition.value)
    if pd.api.types.is_numeric_dtype(column):
        return condition._replace(value=condition.value_as_text())
    named = same_category(text, set(as_texts(column).dropna())) or text
    if is_enough(cohort, (as_texts(column) == named).to_numpy()):
        return condition._replace(value=named)
    if condition.sign == "!=":
        raise ValueError(
            f"Nearly everyone meets the always-test rule on {quoted(condition.column)}, so a rule "
            "could save next to no tests. Remove it, or check its sign."
        )
    return condition._replace(value=WITHHELD)


def _field(cohort: Cohort, name: str, *, is_score: bool) -> Field:
    column = cohort.column(name)
    if pd.api.types.is_numeric_dtype(column):
        return (NumberField.of_score if is_score else NumberField.of)(name, as_numbers(column))
    return CategoryField(name, tuple(common_categories(cohort, name, np.ones(len(cohort), bool))))


def _estimate(rule: Rule, cohort: Cohort, unseen: Flags) -> Estimate:
    tested, ill = screen_cohort(rule, cohort).test, np.asarray(cohort.outcome, dtype=bool)
    return Estimate(
        patients=len(cohort),
        cases=int(ill.sum()),
        unseen_cases=int((unseen & ill).sum()),
        missed=int((unseen & ill & ~tested).sum()),
        unseen_well=int((unseen & ~ill).sum()),
        well_tested=int((unseen & ~ill & tested).sum()),
        without_a_result=len(cohort.unlabelled),
    )
