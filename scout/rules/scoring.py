"""The one scorer. Certification, the worklist and a patient on a form all come through here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scout.arrays import Flags, Floats
from scout.cohorts.groups import Groups
from scout.cohorts.reading.choices import Choices
from scout.cohorts.reading.table import Table
from scout.cohorts.schema.fields import Field, Values
from scout.cohorts.schema.schema import UNKNOWN, Read
from scout.cohorts.sharing import EVERYONE, WITHHELD
from scout.screening.conditions import Matcher
from scout.words import quoted

if TYPE_CHECKING:
    from scout.rules.rule import Rule

TEST, SKIP = "test", "skip"
AT_THE_CUTOFF, BELOW_THE_CUTOFF = "the score calls for a test", "the score is low enough to skip"
Texts = NDArray[np.object_]


@dataclass(frozen=True, eq=False)
class Screened:
    """What a rule made of some patients."""

    # TEST or SKIP.
    says: Texts
    reason: Texts
    # Each item's points, and their total, with a bound at its limit. NaN where there are none.
    points: dict[str, Floats]
    total: Floats
    # The highest total that the cells allow, or inf for a patient who is tested at any cut-off.
    highest: Floats
    group: Texts
    read: Read

    @property
    def test(self) -> Flags:
        return np.asarray(self.says == TEST)


class _Reasons:
    """Gathers the reasons to test. Each patient keeps the first that applies."""

    def __init__(self, patients: int) -> None:
        self.tested = np.zeros(patients, dtype=bool)
        self.reason = filled(patients, BELOW_THE_CUTOFF)

    def test(self, patients: Flags | bool, reason: str) -> None:
        self.reason[patients & ~self.tested] = reason
        self.tested |= patients


def filled(count: int, text: str) -> Texts:
    """Every place shares the one string, which `np.full` would copy for each."""
    return np.array([text], dtype=object).repeat(count)


def screen(rule: "Rule", table: Table | pd.DataFrame, *, judge_units: bool = True) -> Screened:
    """Without `judge_units`, each row is decided by itself alone."""
    if isinstance(table, pd.DataFrame):
        table = Table.as_it_stands(table)
    if not isinstance(table, Table):
        raise TypeError("Give the patients as a DataFrame, such as cohort.features.")
    read = rule.schema.read(table, Choices(), judge_units=judge_units)
    return decide(rule, read, len(table.lines))


def decide(rule: "Rule", read: Read, patients: int) -> Screened:
    reasons, values = _Reasons(patients), read.values
    _test_the_doubtful(read, reasons)
    for condition in rule.always_test:
        name, own = quoted(condition.column), values[condition.column]
        reasons.test(own.stated.isna().to_numpy(), f"{name} is not recorded")
        if condition.value != WITHHELD:  # a category that the schema does not list is in doubt
            matches = Matcher(condition, rule.schema.field(condition.column).reference)
            phrase = condition.phrase.format(condition.value)
            reasons.test(matches.of_values(own), f"always tested: {name} {phrase}")

    # Added in one fixed order, so that a total does not depend on who else is there.
    points, most, total, highest = {}, {}, np.zeros(patients), np.zeros(patients)
    for item in rule.items:
        name, own = quoted(item.column), values[item.column]
        points[item.column] = np.where(own.in_doubt, np.nan, item.points_of(own.stated))
        unscored = np.isnan(points[item.column])
        reasons.test(unscored & own.stated.isna().to_numpy(), f"{name} is not recorded")
        reasons.test(unscored, f"{name} has a value that is too rare to score")
        most[item.column] = np.max([*map(item.points_of, own.allowed(item.turns))], axis=0)
        total, highest = total + points[item.column], highest + most[item.column]

    group = filled(patients, EVERYONE)
    if rule.limit_by is not None:
        group = groups_of(rule.schema.field(rule.limit_by), values[rule.limit_by], rule.bands)
        reasons.test(group == "", f"{quoted(rule.limit_by)} is a bound that spans two groups")
    highest = np.where(reasons.tested, np.inf, highest)
    cutoff = np.full(patients, np.nan)
    for certified in rule.cutoffs:
        cutoff[group == certified.group] = certified.value
    reasons.test(np.isnan(cutoff), "this patient's group has no certified cut-off")
    for name, own_most in most.items():
        may_be_more = (own_most > points[name]) & (total < cutoff) & (highest >= cutoff)
        reasons.test(may_be_more, f"{quoted(name)} is a bound, which allows a score that is tested")
    reasons.test(~(highest < cutoff), AT_THE_CUTOFF)
    says = np.array([SKIP, TEST], dtype=object)[reasons.tested.astype(int)]
    return Screened(says, reasons.reason, points, total, highest, group, read)


def _test_the_doubtful(read: Read, reasons: _Reasons) -> None:
    for name, values in read.values.items():
        if name in read.unusable:
            reasons.test(True, f"{quoted(name)} {read.unusable[name]}")
        for doubt in values.doubts:
            reasons.test(doubt.rows, f"{quoted(name)} {UNKNOWN}: it {doubt.fault}")


def groups_of(field: Field, values: Values, edges: Sequence[float]) -> Texts:
    """Each patient's group, or "" for a bound that could be in either of two."""
    groups = Groups(field.name, values.stated, edges, most=np.inf)
    numbers = groups.of_column(values.stated)
    if values.ends is not None:
        low, high = (groups.of_column(pd.Series(end)) for end in values.ends)
        numbers = np.where(low == high, low, len(groups.labels))
    return np.array([*groups.labels, ""], dtype=object)[numbers]
