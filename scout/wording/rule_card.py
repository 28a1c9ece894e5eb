"""A rule as the words on its card. The page, the print and the command all show these."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from scout.cohorts.groups import Groups
from scout.cohorts.schema.fields import Field, NumberField
from scout.cohorts.sharing import WITHHELD
from scout.rules.items import Bands, Categories, ExistingScore
from scout.rules.rule import Rule
from scout.rules.scoring import TEST, Screened
from scout.screening.conditions import Condition
from scout.words import plain_number, quoted

TITLES = {"card": "Points card", "model": "Full risk model", "score": "Existing score"}


@dataclass(frozen=True)
class Line:
    """One item: its answers with their points, and what a gap gets."""

    column: str
    answers: list[tuple[str, str]]
    missing: str
    # The values that the rule can use, for a number.
    allowed: str


def title(rule: Rule) -> str:
    return rule.items[0].column if rule.form == "score" else TITLES[rule.form]


def always_test(rule: Rule) -> list[str]:
    def phrase(condition: Condition) -> str:
        if condition.value != WITHHELD:
            return condition.phrase.format(condition.value)
        return f"is anything but {' / '.join(rule.schema.field(condition.column).reference)}"

    return [f"{own.column} {phrase(own)}, or is not recorded" for own in rule.always_test]


def lines(rule: Rule) -> list[Line]:
    """Only a points card has any."""
    if rule.form != "card":
        return []
    fields = {field.name: field for field in rule.schema.fields}
    return [
        Line(
            item.column,
            [(label, f"{points:g}") for label, points in _answers(item, fields[item.column])],
            TEST if item.missing is None else f"{item.missing:g}",
            allowed(fields[item.column]),
        )
        for item in rule.items
        if isinstance(item, Bands | Categories)
    ]


def _answers(item: Bands | Categories, field: Field) -> list[tuple[str, float]]:
    if isinstance(item, Categories):
        pairs = list(zip(item.categories, item.points, strict=True))
        return [
            (" / ".join(name for name, own in pairs if own == points), points)
            for points in sorted(set(item.points))
        ]
    if not item.edges:
        return [("any value", item.points[0])]
    if isinstance(field, NumberField) and field.is_yes_or_no:
        return list(zip(("0 (no)", "1 (yes)"), item.points, strict=True))
    labels = Groups(item.column, field.reference, item.edges).labels[:-1]
    return list(zip(labels, item.points, strict=True))


def allowed(field: Field) -> str:
    if not isinstance(field, NumberField) or field.is_yes_or_no:
        return ""
    return " to ".join(map(plain_number, field.valid or ()))


def other_columns(rule: Rule) -> list[str]:
    """The values that the rule can use in each column that has no line of its own."""

    def values(field: Field) -> str:
        if isinstance(field, NumberField):
            return allowed(field) or "0 or 1"
        return " / ".join(field.categories)

    own = {line.column for line in lines(rule)}
    return [
        f"{field.name}: {values(field)}" for field in rule.schema.fields if field.name not in own
    ]


def decisions(rule: Rule) -> list[str]:
    """What to do with the total, for everyone or for each group."""
    if rule.limit_by is None:
        return [f"{_decision(rule, rule.cutoffs[0].value)} Otherwise skip the test."]
    own = [f"{rule.limit_by} {c.group}: {_decision(rule, c.value)}" for c in rule.cutoffs]
    return [*own, "Otherwise skip the test. Test a patient who is in none of these groups."]


def _decision(rule: Rule, cutoff: float | None) -> str:
    if cutoff is None:
        return "Test everyone."
    if isinstance(item := next(iter(rule.items), None), ExistingScore):
        value = at_the_cutoff(rule, item.sign * cutoff)
        return f"Test if {item.column} is {value}, or is not recorded."
    what = "the total" if rule.form == "card" else "the model's score"
    return f"Test if {what} is {at_the_cutoff(rule, cutoff)}."


def _shown(rule: Rule, score: float) -> str:
    return f"{score:.4f}" if rule.form == "model" else plain_number(score + 0.0)


def at_the_cutoff(rule: Rule, score: float) -> str:
    return f"{_shown(rule, score)} or {'more' if rule.sign > 0 else 'less'}"


def safeguard(rule: Rule) -> str:
    how = (
        "The model cannot be added up by hand: use its rule file. " if rule.form == "model" else ""
    )
    return (
        f"{how}Also test if a value is not among those shown, or is in another unit, or if you are "
        "worried about the patient."
    )


def why(rule: Rule, one: Screened) -> str:
    """The decision on the first patient, and its reason."""
    total, reason = float(one.total[0]), str(one.reason[0])
    parts = [f"{reason[0].upper()}{reason[1:]}."]
    cutoff = next((c.value for c in rule.cutoffs if c.group == one.group[0]), None)
    if not np.isnan(total):
        shown = _shown(rule, rule.sign * total + 0.0)
        parts.append(f"The {'total' if rule.form == 'card' else 'score'} is {shown}.")
    if cutoff is not None:
        group = f"For {rule.limit_by} {quoted(one.group[0])}, the" if rule.limit_by else "The"
        parts.append(f"{group} rule tests at {at_the_cutoff(rule, rule.sign * cutoff)}.")
    return " ".join(parts)


def points_table(rule: Rule, one: Screened) -> pd.DataFrame:
    digits = 0 if rule.form == "card" else 4
    points = [TEST if np.isnan(own[0]) else f"{own[0]:.{digits}f}" for own in one.points.values()]
    name = "Points" if rule.form == "card" else "Adds to the score"
    return pd.DataFrame({"Item": list(one.points), name: points})
