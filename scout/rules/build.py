"""Build a score without some of the cases, and let those cases certify its cut-off."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from scout.arrays import Flags, Floats
from scout.cohorts.cohort import Cohort, CohortError
from scout.cohorts.groups import Groups
from scout.cohorts.reading.categories import same_category
from scout.cohorts.reading.table import cell_text
from scout.cohorts.sharing import EVERYONE, is_enough, may_be_listed
from scout.cohorts.terms import MOST_VALUES_TO_LIST, as_numbers
from scout.models.logistic import Quadratic, fit_logistic
from scout.policies.options import DELTA, LIMIT_BY, MAX_MISSED
from scout.rules.card import build_card
from scout.rules.certificate import (
    TooFewCasesError,
    cases_needed,
    certified_cutoff,
    strictest_limit,
)
from scout.rules.fields import CategoryField, Field, NumberField, as_texts, common_categories
from scout.rules.items import ExistingScore, Item, total_of
from scout.rules.model import FittedModel, Material, plain_values
from scout.rules.rounding import roundest
from scout.rules.rule import Cutoff, Estimate, Rule, Screened, group_of_each, screen
from scout.rules.split import FEWEST_TO_BUILD_ON, Split, first_of_each, people_of, split_patients
from scout.screening.clinic import Clinic, checked_clinic, conditions_of
from scout.screening.conditions import Condition, Matcher
from scout.settings import column_and_edges
from scout.words import count_of, exact_percent, quoted

FORMS = ("card", "model", "score")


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
    max_missed, delta = MAX_MISSED.checked(max_missed), DELTA.checked(delta)
    form, clinic = _checked_form(form, score, low_is_bad, columns), checked_clinic(clinic)
    by, edges = (None, ()) if limit_by is None else column_and_edges(LIMIT_BY.checked(limit_by))
    group, labels = _groups(cohort, by, edges)
    always = _always_tested(cohort, conditions_of(clinic))
    each_delta = delta / len(labels)
    cases = first_of_each(people_of(cohort), cohort.outcome.to_numpy(bool))
    counts = {label: int((cases & (group == label)).sum()) for label in labels}
    spare = 0 if score is not None else FEWEST_TO_BUILD_ON
    _check_enough(max(counts.values()), int(cases.sum()), spare, max_missed, each_delta, by)

    items: list[Item]
    if score is not None:
        items = [_existing_score(cohort, score, low_is_bad)]
        split = Split(np.zeros(len(cohort), dtype=bool), cases)
    else:
        split = split_patients(cohort, group, max_missed, each_delta, seed)
        material = Material.of(cohort, _usable(cohort, columns), split.building)
        model = FittedModel(material)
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

    conditions = tuple(
        Condition(c.column, c.sign, cell_text(c.value)) for c in conditions_of(clinic)
    )
    used = [*(c.column for c in conditions), *(item.column for item in items), *filter(None, [by])]
    rule = Rule(
        form=form,
        max_missed=max_missed,
        delta=delta,
        seed=int(seed),
        outcome=None if cohort.outcome.name is None else str(cohort.outcome.name),
        identifier=cohort.identifier,
        always_test=conditions,
        fields=tuple(_field(cohort, name, conditions) for name in dict.fromkeys(used)),
        items=tuple(items),
        limit_by=by,
        bands=tuple(edges),
        cutoffs=tuple(cutoffs),
        estimate=Estimate(0, 0, 0, 0, 0, 0),
    )
    return replace(rule, estimate=_estimate(rule, cohort, ~split.building))


def screen_cohort(rule: Rule, cohort: Cohort, *, judge_units: bool = False) -> Screened:
    names = [field.name for field in rule.fields]
    columns = {n: cohort.column(n) for n in names if n in cohort.features or n in cohort.extra}
    table = pd.DataFrame(
        {name: column.reset_index(drop=True) for name, column in columns.items()},
        index=range(len(cohort)),
    )
    return screen(rule, table, judge_units=judge_units)


def usable_columns(cohort: Cohort) -> list[str]:
    """The features whose values a card or a rule file may list."""
    return [name for name in cohort.features.columns if may_be_listed(cohort, name)]


def ill_score_lower(cohort: Cohort, score: str) -> float:
    """By how many standard errors the cases rank below the well. Negative if they rank above."""
    ranks, ill = cohort.column(score).rank().to_numpy(), cohort.outcome.to_numpy(bool)
    known = ~np.isnan(ranks)
    if len(set(ill[known])) < 2 or not ranks[known].std():
        return 0.0
    return float(-np.corrcoef(ranks[known], ill[known])[0, 1] * np.sqrt(known.sum()))


def _checked_form(
    form: str | None, score: str | None, low_is_bad: bool | None, columns: object
) -> str:
    if form not in (None, *FORMS):
        raise ValueError(f"form must be card, model or score, not {form!r}.")
    if score is None and (form == "score" or low_is_bad):
        raise ValueError("Name the column that holds the existing score, with score.")
    if score is not None and (form in ("card", "model") or columns is not None):
        raise ValueError("An existing score is used as it is. Leave out the form and the columns.")
    return form or ("card" if score is None else "score")


def _check_listable(cohort: Cohort, name: str) -> None:
    if not may_be_listed(cohort, name):
        raise ValueError(
            f"A rule lists the values of its columns, and {quoted(name)} could name patients: it "
            f"is an identifier, or has over {MOST_VALUES_TO_LIST} categories. Join them into a few, "
            "or choose another column."
        )


def _usable(cohort: Cohort, columns: Iterable[str] | None) -> list[str]:
    given = [columns] if isinstance(columns, str) else columns
    names = usable_columns(cohort) if given is None else list(dict.fromkeys(given))
    if not names:
        raise ValueError("A rule needs a column to be built from. Choose at least one.")
    for name in names:
        _check_listable(cohort, name)
    return names


def _groups(
    cohort: Cohort, by: str | None, edges: Sequence[float]
) -> tuple[NDArray[np.object_], list[str]]:
    """Each patient's group, and the groups that are large enough to name. The rest are tested."""
    if by is None:
        return np.full(len(cohort), EVERYONE, dtype=object), [EVERYONE]
    _check_listable(cohort, by)
    column = plain_values(cohort.column(by))
    labels, group = Groups(by, column, edges).labels, group_of_each(by, column, edges)
    return group, [label for label in labels if is_enough(cohort, group == label)] or [EVERYONE]


def _always_tested(cohort: Cohort, conditions: list[Condition]) -> Flags:
    always = np.zeros(len(cohort), dtype=bool)
    for condition in conditions:
        _check_listable(cohort, condition.column)
        column = cohort.column(condition.column)
        always |= Matcher(condition, column).of_column(column)
    return always


def _check_enough(
    in_one_group: int, cases: int, spare: int, max_missed: float, delta: float, by: str | None
) -> None:
    needed, available = cases_needed(max_missed, delta), min(in_one_group, cases - spare)
    if available >= needed:
        return
    limit = strictest_limit(available, delta)
    building = f", and {spare} more to build the rule on" if spare else ""
    where = f"The largest group of {quoted(by)}" if by else "This cohort"
    remedy = (
        f"They could certify a limit of {exact_percent(limit)}. Choose that, or add"
        if limit
        else "Add"
    )
    raise TooFewCasesError(
        f"Certifying a limit of {exact_percent(max_missed)} takes {count_of(needed, 'case')}"
        f"{' in a group' if by else ''}{building}. {where} has {in_one_group:,}. {remedy} patients."
    )


def _existing_score(cohort: Cohort, name: str, low_is_bad: bool | None) -> ExistingScore:
    column = cohort.column(name)
    if not pd.api.types.is_numeric_dtype(column) or column.nunique() < 2:
        raise ValueError(f"{quoted(name)} cannot be a score. Choose a column of numbers that vary.")
    _check_listable(cohort, name)
    # The cases certify the cut-off, so they must not choose the direction too.
    if low_is_bad is None and ill_score_lower(cohort, name) > 3:
        raise CohortError(
            f"The ill have lower values of {quoted(name)} than the well. If a low score means more "
            "risk, say so.",
            "low_is_bad",
        )
    return ExistingScore(name, bool(low_is_bad))


def _ceiling(total: Floats, cohort: Cohort, max_risk: float | None) -> float:
    """The highest total that anybody has, or the lowest whose risk is above the clinic's cap."""
    known = ~np.isnan(total)
    totals = total[known] if known.any() else np.zeros(1)
    if max_risk is None or not totals.std():
        return float(totals.max())
    design = np.column_stack([np.ones(len(totals)), (totals - totals.mean()) / totals.std()])
    fit = fit_logistic(design, cohort.outcome.to_numpy(np.float64)[known], Quadratic.ridge(2, 0.1))
    return float(totals[expit(design @ fit.theta) > max_risk].min(initial=totals.max()))


def _nobodys_own(cutoff: float, total: Floats, cohort: Cohort) -> float:
    """A cut-off that few patients share is lowered a little, without passing anybody's score."""
    if is_enough(cohort, total == cutoff):
        return cutoff
    below = float(total[total < cutoff].max(initial=cutoff - 1))
    return roundest(below, cutoff - (cutoff - below) / 100)


def _field(cohort: Cohort, name: str, conditions: Sequence[Condition]) -> Field:
    column = cohort.column(name)
    if pd.api.types.is_numeric_dtype(column):
        return NumberField.of(name, as_numbers(column))
    levels = set(as_texts(column).dropna())
    named = [str(c.value) for c in conditions if c.column == name]
    common = common_categories(cohort, name, np.ones(len(cohort), dtype=bool))
    return CategoryField(
        name, tuple(sorted({*common, *(same_category(v, levels) or v for v in named)}))
    )


def _estimate(rule: Rule, cohort: Cohort, unseen: Flags) -> Estimate:
    tested, ill = screen_cohort(rule, cohort).test, cohort.outcome.to_numpy(bool)
    counted = (ill, unseen & ill, unseen & ill & ~tested, unseen & ~ill, unseen & ~ill & tested)
    return Estimate(len(cohort), *(int(patients.sum()) for patients in counted))
