"""Build a score without some of the cases, and let those cases certify its cut-off."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs
from scipy.special import expit

from scout.arrays import Flags, Floats, Integers
from scout.cohorts.cohort import Cohort
from scout.cohorts.groups import Groups
from scout.cohorts.reading.categories import same_category
from scout.cohorts.reading.choices import Choices
from scout.cohorts.schema.schema import Read, Schema
from scout.cohorts.schema.written import cells_of, schema_of
from scout.cohorts.sharing import EVERYONE, WITHHELD, is_enough
from scout.models.logistic import Quadratic, fit_logistic
from scout.policies.options import DELTA, LIMIT_BY, MAX_MISSED
from scout.rules.card import build_card
from scout.rules.certificate import certified_cutoff
from scout.rules.checks import (
    check_enough_cases,
    check_listable,
    checked_columns,
    checked_form,
    checked_score,
)
from scout.rules.items import Item
from scout.rules.model import FittedModel, Material
from scout.rules.narrowing import narrowed, without_stray_spellings
from scout.rules.rounding import roundest
from scout.rules.rule import Cutoff, Estimate, Rule
from scout.rules.scoring import Screened, Texts, filled, groups_of, screen
from scout.rules.split import FEWEST_TO_BUILD_ON, Split, first_of_each, people_of, split_patients
from scout.screening.clinic import Clinic, checked_clinic, conditions_of
from scout.screening.conditions import Condition, Matcher, shareable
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
    conditions = _checked_conditions(cohort, clinic)
    items: list[Item] = [] if score is None else [checked_score(cohort, score, low_is_bad)]
    offered = checked_columns(cohort, columns) if score is None else [score]
    always_used = [*(own.column for own in conditions), *filter(None, [by])]
    cells = cells_of(cohort)
    schema = without_stray_spellings(schema_of(cohort, [*offered, *always_used], cells), cohort)
    conditions = tuple(_as_spelt(own, schema) for own in conditions)
    read = schema.read(cells, Choices())
    stated = {name: values.stated for name, values in read.values.items()}

    group, labels = _groups(cohort, schema, read, by, edges)
    each_delta, people = delta / len(labels), people_of(cohort)
    cases = first_of_each(people, np.asarray(cohort.outcome, dtype=bool))
    counts = {label: int((cases & (group == label)).sum()) for label in labels}
    spare = 0 if score is not None else FEWEST_TO_BUILD_ON
    check_enough_cases(max(counts.values()), int(cases.sum()), spare, max_missed, each_delta, by)
    split = Split(np.zeros(len(cohort), dtype=bool), cases)
    if score is None:
        split = split_patients(cohort, group, max_missed, each_delta, seed)
        material = Material.of(cohort, {name: stated[name] for name in offered}, split.building)
        model = FittedModel(material, max_missed)
        items = (
            build_card(material, model.log_odds, max_missed) if form == "card" else model.items()
        )

    used = dict.fromkeys(
        [*(c.column for c in conditions), *(i.column for i in items), *always_used]
    )
    draft = Rule(
        form=form,
        max_missed=max_missed,
        delta=delta,
        seed=int(seed),
        schema=structs.replace(schema, fields=tuple(map(schema.field, used))),
        always_test=conditions,
        items=tuple(items),
        limit_by=by,
        bands=tuple(edges),
        cutoffs=(),
        estimate=Estimate(0, 0, 0, 0, 0, 0),
    )
    scored = screen(draft, cells, judge_units=False)
    ceiling = _ceiling(scored.total, cohort, clinic.max_risk)
    cutoffs = []
    for label in labels:
        own = split.certifying & (group == label)
        value = certified_cutoff(scored.highest[own], max_missed, each_delta)
        # Everything from here on can only add tests, which keeps the certificate true.
        if value is not None:
            value = min(value, ceiling)
            value = value if score is None else _nobodys_own(value, scored.total, cohort)
        cutoffs.append(Cutoff(label, value, counts[label], int(own.sum())))
    rule = replace(
        draft,
        schema=narrowed(draft.schema, cohort, stated, score),
        always_test=tuple(shareable(cohort, own) for own in conditions),
        cutoffs=tuple(cutoffs),
    )
    tested = screen(rule, cells, judge_units=False).test
    return replace(rule, estimate=_estimate(cohort, tested, ~split.building, people))


def screen_cohort(rule: Rule, cohort: Cohort) -> Screened:
    return screen(rule, cells_of(cohort), judge_units=False)


def _checked_conditions(cohort: Cohort, clinic: Clinic) -> tuple[Condition, ...]:
    for condition in (conditions := conditions_of(clinic)):
        check_listable(cohort, condition.column)
        Matcher(condition, cohort.column(condition.column))
        # A rule tests every category that it does not list, so it need not name a rare one.
        if condition.sign == "!=" and shareable(cohort, condition).value == WITHHELD:
            raise ValueError(
                f"Nearly everyone meets the always-test rule on {quoted(condition.column)}, so a "
                "rule could save next to no tests. Remove it, or check its sign."
            )
    return tuple(conditions)


def _as_spelt(condition: Condition, schema: Schema) -> Condition:
    known = schema.field(condition.column).reference.tolist()
    return condition._replace(
        value=same_category(condition.value_as_text(), known) or condition.value
    )


def _groups(
    cohort: Cohort, schema: Schema, read: Read, by: str | None, edges: Sequence[float]
) -> tuple[Texts, list[str]]:
    """Each patient's group, and the groups that are large enough to name. The rest are tested."""
    if by is None:
        return filled(len(cohort), EVERYONE), [EVERYONE]
    check_listable(cohort, by)
    labels = Groups(by, read.values[by].stated, edges).labels
    group = groups_of(schema.field(by), read.values[by], edges)
    return group, [label for label in labels if is_enough(cohort, group == label)] or [EVERYONE]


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


def _estimate(cohort: Cohort, tested: Flags, unseen: Flags, people: Integers) -> Estimate:
    ill = np.asarray(cohort.outcome, dtype=bool)
    return Estimate(
        patients=len(cohort),
        cases=int(ill.sum()),
        unseen_cases=int((unseen & ill).sum()),
        missed=int((unseen & ill & ~tested).sum()),
        unseen_well=int((unseen & ~ill).sum()),
        well_tested=int((unseen & ~ill & tested).sum()),
        without_a_result=len(cohort.unlabelled),
        has_repeat_visits=len(np.unique(people)) < len(people),
    )
