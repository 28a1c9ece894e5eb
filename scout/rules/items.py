"""The items that add up to a patient's score. NaN points mean that the patient is tested."""

from dataclasses import dataclass

import numpy as np

from scout.arrays import Floats
from scout.cohorts.reading.table import Cells
from scout.cohorts.terms import as_numbers


@dataclass(frozen=True)
class Bands:
    """A number on a card. A value on an edge belongs to the band above it."""

    column: str
    edges: tuple[float, ...]
    points: tuple[float, ...]
    # The points for a value that is not recorded. None means test.
    missing: float | None

    def points_of(self, values: Cells) -> Floats:
        bands = np.searchsorted(self.edges, as_numbers(values), side="right")
        return _with_gaps(np.array(self.points, dtype=np.float64)[bands], values, self.missing)


@dataclass(frozen=True)
class Curve:
    """A number in the risk model: straight lines between the knots, and level beyond them."""

    column: str
    knots: tuple[float, ...]
    points: tuple[float, ...]
    missing: float | None

    def points_of(self, values: Cells) -> Floats:
        points = np.interp(as_numbers(values), self.knots, self.points)
        return _with_gaps(points, values, self.missing)


@dataclass(frozen=True)
class Categories:
    column: str
    categories: tuple[str, ...]
    points: tuple[float, ...]
    missing: float | None

    def points_of(self, values: Cells) -> Floats:
        points = values.map(dict(zip(self.categories, self.points, strict=True)))
        return _with_gaps(as_numbers(points), values, self.missing)


@dataclass(frozen=True)
class ExistingScore:
    column: str
    # Its sign is then turned, so that a higher total always means more risk.
    low_is_bad: bool

    @property
    def sign(self) -> int:
        return -1 if self.low_is_bad else 1

    def points_of(self, values: Cells) -> Floats:
        return self.sign * as_numbers(values)


Item = Bands | Curve | Categories | ExistingScore
KINDS: dict[str, type[Item]] = {
    "bands": Bands,
    "curve": Curve,
    "categories": Categories,
    "score": ExistingScore,
}


def total_of(points: list[Floats], patients: int) -> Floats:
    """Added in one fixed order, so that a patient's total does not depend on who else is there."""
    return sum(points, np.zeros(patients))


def _with_gaps(points: Floats, values: Cells, missing: float | None) -> Floats:
    return np.where(values.isna(), np.nan if missing is None else missing, points)
