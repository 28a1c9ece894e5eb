"""Work out what each column holds, and read its values."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd

from scout.arrays import Floats, Integers
from scout.cohorts.cohort import Caution, CohortError
from scout.cohorts.reading import names
from scout.cohorts.reading.categories import as_categories
from scout.cohorts.reading.choices import EVERY_COLUMN, Choices
from scout.cohorts.reading.dates import looks_like_dates
from scout.cohorts.reading.gaps import without_codes, without_markers
from scout.cohorts.reading.numbers import Spellings, plain_numbers
from scout.cohorts.reading.table import Cells, Table, is_text
from scout.words import count_of, on_lines, quoted, quoted_list

_SAMPLE = 3000


class Kind(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    DATE = "date"
    IDENTIFIER = "identifier"
    PERSONAL = "name or contact detail"
    ROW_INDEX = "row number"
    FREE_TEXT = "free text"
    EMPTY = "empty"


@dataclass(frozen=True, eq=False)
class Reading:
    values: Cells
    notes: list[str] = field(default_factory=list)


class Columns:
    """A table's columns. Each is read only when it is asked for, so an unused one cannot fail."""

    def __init__(self, table: Table, choices: Choices) -> None:
        self.table = table
        self._decimal = choices.decimal
        self._forced = {table.find(name, "numeric"): Kind.NUMBER for name in choices.numeric}
        self._forced |= {table.find(n, "categorical"): Kind.CATEGORY for n in choices.categorical}
        declared = {
            name and table.find(name, "missing"): texts for name, texts in choices.missing.items()
        }
        self._declared = {
            name: (*declared.get(EVERY_COLUMN, ()), *declared.get(name, ()))
            for name in table.cells.columns
        }
        self._samples = {name: self._sample(name) for name in table.cells.columns}
        self.kinds = {name: self._forced.get(name) or self._kind(name) for name in self._samples}

    def cells(self, name: str, notes: list[str]) -> Cells:
        """The column as it was written, but for the markers of missing values."""
        return without_markers(name, self.table.cells[name], self._declared[name], notes)

    def declared_missing(self, name: str) -> tuple[str, ...]:
        return self._declared[name]

    def holds_numbers(self, name: str) -> bool:
        sample = self._samples[name]
        if not is_text(sample):
            return pd.api.types.is_numeric_dtype(sample)
        if plain_numbers(sample) is not None:
            return True
        spellings, _ = _spell(sample)
        exact = spellings.is_number & ~spellings.at_limit
        share = spellings.counts[spellings.is_number].sum() / len(sample)
        # A few codes and a word, such as 1, 2 and None, are categories rather than typing errors.
        return bool(
            (exact.sum() >= 2 and share >= 0.95)
            or (exact.sum() > 10 and share >= 0.5 and exact.sum() > (~spellings.is_number).sum())
        )

    def as_feature(self, name: str) -> Reading:
        kind = self.kinds[name]
        if kind is Kind.NUMBER or (kind is not Kind.CATEGORY and self.holds_numbers(name)):
            return self.as_numbers(name)
        if kind is Kind.DATE:
            raise CohortError(
                f"{quoted(name)} holds dates, which cannot be a feature. Use it for the arrival "
                "order, or work out a number from it, such as an age.",
                "features",
            )
        return self.as_categories(name)

    def as_categories(self, name: str) -> Reading:
        notes: list[str] = []
        cells = self.cells(name, notes)
        numbers = plain_numbers(cells) if is_text(cells) else None
        if numbers is not None or pd.api.types.is_float_dtype(cells):
            values = cells.to_numpy() if numbers is None else numbers
            cells = pd.Series(without_codes(name, values, self._declared[name], notes))
        return Reading(as_categories(name, cells, notes), notes)

    def as_numbers(self, name: str) -> Reading:
        notes: list[str] = []
        cells = self.table.cells[name]
        if pd.api.types.is_datetime64_any_dtype(cells):
            raise CohortError(f"{quoted(name)} holds dates, not numbers.", "numeric")
        values = plain_numbers(cells) if is_text(cells) else cells.to_numpy(dtype=np.float64)
        # Looking for markers is slow, and a column of nothing but numbers has none.
        if is_text(cells) and (values is None or np.isnan(values).any() or self._declared[name]):
            cells = self.cells(name, notes)
            values = plain_numbers(cells)
        if values is None or (is_text(cells) and self._points_may_group):
            values = self._spelt_numbers(name, cells, notes)
        return Reading(pd.Series(without_codes(name, values, self._declared[name], notes)), notes)

    def _sample(self, name: str) -> Cells:
        cells = self.table.cells[name].dropna()
        spread = cells.iloc[:: max(len(cells) // _SAMPLE, 1)]
        sample = without_markers(name, spread, self._declared[name], []).dropna()
        return sample if len(sample) else self.cells(name, []).dropna().iloc[:_SAMPLE]

    def _kind(self, name: str) -> Kind:
        sample = self._samples[name]
        if sample.empty:
            return Kind.EMPTY
        if pd.api.types.is_datetime64_any_dtype(sample):
            return Kind.DATE
        if is_text(sample) and looks_like_dates(sample):
            return Kind.DATE
        distinct = sample.nunique()
        is_varied = distinct > min(20, len(sample) / 2)
        if names.names_personal_details(name) and distinct > 2:
            return Kind.PERSONAL
        if names.names_the_patient(name) and distinct > 2:
            return Kind.IDENTIFIER
        if names.names_an_identifier(name):
            return Kind.IDENTIFIER if is_varied else Kind.CATEGORY
        if self.holds_numbers(name):
            return self._kind_of_numbers(name, sample)
        if names.names_free_text(name) or sample.str.len().mean() > 60:
            return Kind.FREE_TEXT
        if is_varied and distinct > max(len(sample) / 2, 4):
            return Kind.FREE_TEXT if sample.str.contains(" ").mean() > 0.5 else Kind.IDENTIFIER
        return Kind.CATEGORY

    def _kind_of_numbers(self, name: str, sample: Cells) -> Kind:
        numbers = plain_numbers(sample) if is_text(sample) else sample.to_numpy(dtype=np.float64)
        if numbers is None or not np.isfinite(numbers).all() or (numbers % 1).any():
            return Kind.NUMBER
        if names.names_a_date(name) and numbers.min() > 1900:
            return Kind.DATE
        if len(np.unique(numbers)) < len(numbers):
            return Kind.NUMBER
        if names.names_a_row_index(name):
            return Kind.ROW_INDEX
        # Hardly any measurement counts off the rows, but a file may well be sorted by one.
        rows, is_first = len(self.table.lines), name == self.table.cells.columns[0]
        is_serial = np.ptp(numbers) < 1.2 * rows or (is_first and (np.diff(numbers) > 0).all())
        is_serial &= not names.names_an_age(name)
        is_code = numbers.min() >= 1e7 or (is_text(sample) and sample.str.match(r"0\d").any())
        return Kind.IDENTIFIER if len(numbers) >= 20 and (is_serial or is_code) else Kind.NUMBER

    @cached_property
    def _marks_in_file(self) -> set[str]:
        if self.table.separator is None:
            return set()
        texts = [self._samples[n] for n, kind in self.kinds.items() if kind is Kind.NUMBER]
        return {mark for cells in texts for mark in _spell(cells[:300])[0].marks_shown}

    @cached_property
    def _points_may_group(self) -> bool:
        """Whether 1.234 might mean more than a thousand in this file."""
        if self._decimal is not None or self.table.separator in (None, ","):
            return self._decimal == ","
        marks = self._marks_in_file
        return "," in marks or (self.table.separator == ";" and not marks)

    def _decimal_mark(self, name: str, spellings: Spellings) -> str:
        unclear = spellings.texts[spellings.is_ambiguous]
        own = spellings.marks_shown
        if self._decimal or len(own) == 1 or unclear.empty:
            return self._decimal or max(own, default=".")
        if not own and not self._points_may_group and not unclear.str.contains(",").any():
            return "."
        if not own and len(self._marks_in_file) == 1:
            return max(self._marks_in_file)
        raise CohortError(
            f"In {quoted(name)}, {quoted(unclear.iloc[0])} could have a decimal mark or a "
            "thousands separator, and nothing else in the file settles it. Say which decimal mark "
            "the file uses.",
            "decimal",
        )

    def _spelt_numbers(self, name: str, cells: Cells, notes: list[str]) -> Floats:
        spellings, codes = _spell(cells)
        mark = self._decimal_mark(name, spellings)
        values = spellings.values(mark)
        where = f"In {quoted(name)},"
        if spellings.unit == "%":
            _refuse_mixed_percentages(name, spellings, values)
        if spellings.unit:
            notes.append(f"{where} the {quoted(spellings.unit)} after each number was dropped.")
        if spellings.is_ambiguous.any():
            example = int(spellings.is_ambiguous.argmax())
            notes.append(
                f"{where} {quoted(spellings.texts[example])} was read as {values[example]:.10g}, "
                "and the rest likewise."
            )
        elif "," in spellings.marks_shown:
            notes.append(f"{where} commas were read as decimal marks.")
        limits = spellings.at_limit & spellings.is_number
        if limits.any():
            notes.append(
                f"{where} {quoted_list(spellings.texts[limits])} were read at their limits "
                f"({count_of(int(spellings.counts[limits].sum()), 'cell')})."
            )
        strays = ~spellings.is_number
        if strays.any():
            lines = self.table.lines[np.append(strays, False)[codes]]
            notes.append(
                Caution(
                    f"{where} {quoted_list(spellings.texts[strays])} could not be read as a number "
                    f"and counted as not recorded ({on_lines(lines)}). Correct any that are slips."
                )
            )
        return np.append(values, np.nan)[codes]


def _spell(cells: Cells) -> tuple[Spellings, Integers]:
    codes, distinct = pd.factorize(cells)
    counts = np.bincount(codes[codes >= 0], minlength=len(distinct))
    return Spellings.of(pd.Series(distinct), counts), codes


def _refuse_mixed_percentages(name: str, spellings: Spellings, values: Floats) -> None:
    bare = spellings.is_number & ~spellings.has_unit & (values != 0)
    if bare.any() and (values[bare] <= 1).all() and np.nanmedian(values[spellings.has_unit]) > 5:
        raise CohortError(
            f"{quoted(name)} mixes percentages with what may be fractions, such as "
            f"{quoted(spellings.texts[bare].iloc[0])}. Write them all the same way."
        )
