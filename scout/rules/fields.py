"""What a rule expects of each column, so that it can tell a value that it cannot use."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from scout.arrays import Flags, Floats
from scout.cohorts.cohort import Cohort
from scout.cohorts.groups import for_each_value
from scout.cohorts.reading.categories import same_category
from scout.cohorts.reading.table import Cells, cell_text
from scout.cohorts.sharing import is_enough
from scout.cohorts.terms import FEWEST_TO_NAME, as_numbers
from scout.rules.rounding import roundest

_FEWEST_TO_JUDGE_A_UNIT = 20
# A number with more distinct values than this is a measurement, which has a unit.
_MOST_CODES = 10


@dataclass(frozen=True)
class NumberField:
    name: str
    # A value beyond these may be a slip, a code or another unit.
    lowest: float
    highest: float
    # Near the median, for a measurement that is above zero.
    typical: float | None
    is_yes_or_no: bool = False

    @classmethod
    def of(cls, name: str, values: Floats) -> "NumberField":
        known = np.sort(values[np.isfinite(values)])
        if np.isin(known, (0, 1)).all():
            return cls(name, 0.0, 1.0, None, is_yes_or_no=True)
        # The most extreme patients are left out, so that the range says nothing about any one.
        trim = min(FEWEST_TO_NAME, (len(known) + 1) // 2)
        low, high = float(known[trim - 1]), float(known[-trim])
        span = high - low or max(abs(high), 1.0)
        lowest = roundest(low - span, low - span / 2)
        if known[0] >= 0:
            lowest = max(lowest, roundest(low / 3, low / 1.5), 0.0)
        typical = roundest(*np.quantile(known, [0.4, 0.6]).tolist())
        is_measured = len(np.unique(known)) > _MOST_CODES and known[0] >= 0 and typical > 0
        highest = roundest(high + span / 2, high + span)
        return cls(name, lowest, highest, typical if is_measured else None)

    @classmethod
    def of_score(cls, name: str, values: Floats) -> "NumberField":
        """A score's mildest values may be rare in a study, and are valid all the same."""
        usual, known = cls.of(name, values), values[np.isfinite(values)]
        if usual.is_yes_or_no:
            return usual
        low, high, span = float(known.min()), float(known.max()), float(np.ptp(known))
        lowest = 0.0 if low >= 0 else roundest(low - 2 * span, low - span)
        return replace(usual, lowest=lowest, highest=roundest(high + span / 2, high + 2 * span))

    @property
    def reference(self) -> Cells:
        return pd.Series(dtype=np.float64)

    def read(self, column: Cells) -> tuple[Cells, Flags]:
        """The numbers, and who has a value that the rule cannot use."""
        if pd.api.types.is_numeric_dtype(column):
            numbers = as_numbers(column)
        else:
            numbers = for_each_value(self._number, column)
        unusable = (numbers < self.lowest) | (numbers > self.highest)
        if self.is_yes_or_no:
            unusable |= (numbers > 0) & (numbers < 1)
        return pd.Series(np.where(unusable, np.nan, numbers)), unusable

    def _number(self, value: Any) -> float:
        """NaN for a gap. Text that is not a number is infinite, and so out of range."""
        text = cell_text(value).strip()
        if self.is_yes_or_no:
            text = same_category(text, ("0", "1")) or text
        try:
            return float(text or "nan")
        except ValueError:
            return np.inf

    def seems_in_another_unit(self, column: Cells) -> bool:
        """Nearly all on one side of the usual value, and typically 1.8 times off or more."""
        known = pd.to_numeric(column, errors="coerce").dropna()
        if not self.typical or len(known) < _FEWEST_TO_JUDGE_A_UNIT or known.nunique() < 5:
            return False
        ratio, above = known.median() / self.typical, (known > self.typical).mean()
        return bool((ratio > 1.8 and above > 0.85) or (ratio < 1 / 1.8 and above < 0.15))


@dataclass(frozen=True)
class CategoryField:
    name: str
    categories: tuple[str, ...]

    @property
    def reference(self) -> Cells:
        return pd.Series(self.categories, dtype="str")

    def read(self, column: Cells) -> tuple[Cells, Flags]:
        """The categories in the rule's spelling, and who has one that the rule does not know."""
        texts = as_texts(column)
        spelling = {text: same_category(text, self.categories) for text in texts.dropna().unique()}
        known = texts.map(spelling).astype("str")
        return known, (texts.notna() & known.isna()).to_numpy()


Field = NumberField | CategoryField


def as_texts(column: Cells) -> Cells:
    return pd.Series(for_each_value(lambda v: cell_text(v).strip() or None, column), dtype="str")


def common_categories(cohort: Cohort, name: str, among: Flags) -> list[str]:
    """Those that enough of these patients share for a card to name them."""
    texts = as_texts(cohort.column(name))
    levels = sorted(texts.dropna().unique())
    return [level for level in levels if is_enough(cohort, among & (texts == level).to_numpy())]
