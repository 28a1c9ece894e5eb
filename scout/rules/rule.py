"""A certified rule, and the one place where it is applied to patients."""

import json
import os
import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scout.arrays import Flags, Floats
from scout.cohorts.groups import Groups
from scout.cohorts.reading.table import Cells
from scout.cohorts.sharing import EVERYONE
from scout.files import write_whole
from scout.measures.proportions import Proportion
from scout.rules.fields import Field, NumberField
from scout.rules.items import KINDS, Item, total_of
from scout.screening.conditions import Condition, Matcher
from scout.words import count_of, plain_number, quoted, quoted_list

FORMAT, FORMAT_VERSION = "scout rule", 1
_FEW_SLIPS = 10
# Stands for an always-test category that is too rare to name.
WITHHELD = "(withheld)"
AT_THE_CUTOFF, BELOW_THE_CUTOFF = "the score calls for a test", "the score is low enough to skip"


@dataclass(frozen=True)
class Cutoff:
    group: str
    # The test is skipped for totals strictly below this. None if the cases were too few.
    value: float | None
    # The group's cases, and those of them that were set aside to certify it.
    cases: int
    set_aside: int


@dataclass(frozen=True)
class Estimate:
    """The cohort's size, and what the rule did with the patients that it was not built on."""

    patients: int
    cases: int
    unseen_cases: int
    missed: int
    unseen_well: int
    well_tested: int
    # Further patients in the file, who had no result. The rule is not certified for their like.
    without_a_result: int = 0

    @property
    def tested(self) -> float:
        """The share of all patients, with the ill and the well in the cohort's own proportions."""
        return self._mixed(self._found.share, self._needless.share)

    @property
    def tested_interval(self) -> tuple[float, float]:
        """From the ends of both parts' 95% intervals, which errs on the wide side."""
        low, high = map(self._mixed, self._found.interval, self._needless.interval)
        return low, high

    @property
    def _found(self) -> Proportion:
        return Proportion(self.unseen_cases - self.missed, self.unseen_cases)

    @property
    def _needless(self) -> Proportion:
        return Proportion(self.well_tested, self.unseen_well)

    def _mixed(self, of_the_ill: float, of_the_well: float) -> float:
        prevalence = self.cases / self.patients
        return prevalence * of_the_ill + (1 - prevalence) * (of_the_well if self.unseen_well else 1)


@dataclass(frozen=True, eq=False)
class Screened:
    """What a rule made of some patients."""

    test: Flags
    # Each item's points, and their total. NaN where a value could not be scored.
    points: dict[str, Floats]
    total: Floats
    group: NDArray[np.object_]
    reason: NDArray[np.object_]
    problems: list[str]
    # False if a column is absent, or so often unusable that it must be recorded another way.
    fits_the_rule: bool


@dataclass(frozen=True, repr=False)
class Rule:
    """A fixed rule for who needs the test. Get one from `build_rule` or `read_rule`.

    With probability 1 − `delta` over the study that built it, the rule misses at most a share
    `max_missed` of future cases. That fails, with no sign, if new patients differ from the old:
    `check_rule` is how to find out.

    Attributes:
        form: "card", "model" or "score".
        max_missed: The certified limit on the share of cases missed.
        delta: The chance, at most, that the certificate is wrong.
    """

    form: str
    max_missed: float
    delta: float
    seed: int
    # The names of the cohort's columns of results and of identifiers.
    outcome: str | None
    identifier: str | None
    always_test: tuple[Condition, ...]
    fields: tuple[Field, ...]
    items: tuple[Item, ...]
    limit_by: str | None
    bands: tuple[float, ...]
    cutoffs: tuple[Cutoff, ...]
    estimate: Estimate

    def needs_test(self, table: pd.DataFrame) -> Flags:
        """One bool for each row of a table in the user's names and units.

        A missing column, an unknown category, a value far out of range or a changed unit gives a
        warning, and those patients are tested.
        """
        screened = screen(self, table)
        for problem in screened.problems:
            warnings.warn(problem, stacklevel=2)
        return screened.test

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rule as JSON, which holds no patient's row."""
        write_whole(path, as_json(self))

    def __repr__(self) -> str:
        return f"Rule({self.form}, max_missed={self.max_missed:g}, delta={self.delta:g})"


def as_json(rule: Rule) -> bytes:
    kinds = {kind: name for name, kind in KINDS.items()}
    content = {"format": FORMAT, "format_version": FORMAT_VERSION, **asdict(rule)}
    content["items"] = [{"kind": kinds[type(item)], **asdict(item)} for item in rule.items]
    return json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False).encode() + b"\n"


def group_of_each(name: str, column: Cells, edges: Sequence[float]) -> NDArray[np.object_]:
    groups = Groups(name, column, edges, most=np.inf)
    return np.array(groups.labels, dtype=object)[groups.of_column(column)]


def screen(rule: Rule, table: pd.DataFrame, *, judge_units: bool = True) -> Screened:
    """Without `judge_units`, each row is decided by itself alone."""
    if not isinstance(table, pd.DataFrame):
        raise TypeError("Give the patients as a DataFrame, such as cohort.features.")
    reading = _Reading(len(table))
    values = {field.name: reading.of(field, table, judge_units) for field in rule.fields}
    references = {field.name: field.reference for field in rule.fields}
    for condition in rule.always_test:
        name, column = quoted(condition.column), values[condition.column]
        reading.test(column.isna().to_numpy(), f"{name} is not recorded")
        if condition.value == WITHHELD:
            continue
        matches = Matcher(condition, references[condition.column]).of_column(column)
        reading.test(matches, f"always tested: {name} {condition.phrase.format(condition.value)}")
    points = {item.column: item.points_of(values[item.column]) for item in rule.items}
    for name, own in points.items():
        reading.test(
            np.isnan(own) & values[name].isna().to_numpy(), f"{quoted(name)} is not recorded"
        )
        reading.test(np.isnan(own), f"{quoted(name)} has a value that is too rare to score")
    total = total_of(list(points.values()), len(table))

    group = np.full(len(table), EVERYONE, dtype=object)
    if rule.limit_by is not None:
        group = group_of_each(rule.limit_by, values[rule.limit_by], rule.bands)
    cutoff = np.full(len(table), np.nan)
    for certified in rule.cutoffs:
        cutoff[group == certified.group] = certified.value
    reading.test(np.isnan(cutoff), "this patient's group has no certified cut-off")
    reading.test(~(total < cutoff), AT_THE_CUTOFF)
    return Screened(
        reading.tested, points, total, group, reading.reason, reading.problems, reading.fits
    )


class _Reading:
    """Gathers the reasons to test. Each patient keeps the first that applies."""

    def __init__(self, patients: int) -> None:
        self.tested = np.zeros(patients, dtype=bool)
        self.reason = np.full(patients, BELOW_THE_CUTOFF, dtype=object)
        self.problems: list[str] = []
        self.fits = True

    def test(self, patients: Flags, reason: str) -> None:
        self.reason[patients & ~self.tested] = reason
        self.tested |= patients

    def of(self, field: Field, table: pd.DataFrame, judge_units: bool) -> Cells:
        name, everyone = quoted(field.name), np.ones(len(table), dtype=bool)
        found = [place for place, own in enumerate(table.columns) if str(own) == field.name]
        if len(found) != 1:
            self.fits = False
            self.test(everyone, f"{name} is not in the file")
            self.problems.append(
                f"There is {'more than one' if found else 'no'} column {name}, so every patient is "
                "tested. The rule needs one column of that name."
            )
            return field.read(pd.Series(np.full(len(table), np.nan)))[0]
        column = table.iloc[:, found[0]]
        values, unusable = field.read(column)
        if judge_units and isinstance(field, NumberField) and field.seems_in_another_unit(column):
            self.fits = False
            self.test(everyone, f"{name} may be in another unit")
            self.problems.append(
                f"{name} was typically about {plain_number(field.typical or 0)} when the rule was "
                "built, and is far from that here, so every patient is tested. If its unit has "
                "changed, convert it. If the patients have, build the rule again."
            )
        elif unusable.any():
            self.fits &= int(unusable.sum()) <= max(_FEW_SLIPS, len(table) / 5)
            self.test(unusable, f"{name} has a value that the rule does not know")
            self.problems.append(_unusable(field, int(unusable.sum())))
        return values


def _unusable(field: Field, count: int) -> str:
    who = f"for {count_of(count, 'patient')}, who {'is' if count == 1 else 'are'} tested"
    if not isinstance(field, NumberField):
        known = quoted_list(field.categories, 20)
        return f"{quoted(field.name)} is none of {known} {who}. Check the spelling."
    expected = f"a number from {plain_number(field.lowest)} to {plain_number(field.highest)}"
    return (
        f"{quoted(field.name)} is not {'0 or 1' if field.is_yes_or_no else expected} {who}. Check "
        "its unit, and any codes for a missing value."
    )
