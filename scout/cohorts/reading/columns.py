"""Read each column's values, as numbers or as categories."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from scout.arrays import Flags, Floats, Integers
from scout.cohorts.cohort import CohortError
from scout.cohorts.notes import Note, NoteKind
from scout.cohorts.reading.categories import as_categories
from scout.cohorts.reading.choices import EVERY_COLUMN, Choices
from scout.cohorts.reading.gaps import coded_missing, marked_missing
from scout.cohorts.reading.kinds import Kind, kind_of
from scout.cohorts.reading.numbers import Spellings, as_typed, plain_numbers
from scout.cohorts.reading.table import Cells, Table, cell_text, is_text
from scout.words import quoted

__all__ = ["Columns", "Kind", "Reading"]

_SAMPLE = 3000


@dataclass(frozen=True, eq=False)
class Reading:
    values: Cells
    notes: list[Note] = field(default_factory=list)

    @property
    def is_percentage(self) -> bool:
        return any(note.kind is NoteKind.UNIT and note.values == ["%"] for note in self.notes)


class Columns:
    """A table's columns. Each is read only when it is asked for, so an unused one cannot fail."""

    def __init__(self, table: Table, choices: Choices) -> None:
        self.table = table
        self._decimal = choices.decimal
        self._kinds = {table.find(name, "numeric"): Kind.NUMBER for name in choices.numeric}
        self._kinds |= {table.find(n, "categorical"): Kind.CATEGORY for n in choices.categorical}
        self._declared = {
            name and table.find(name, "missing"): texts for name, texts in choices.missing.items()
        }
        self._samples: dict[str, Cells] = {}

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return {name: self.kind(name) for name in self.table.cells.columns}

    def kind(self, name: str) -> Kind:
        if name not in self._kinds:
            is_numeric = self.holds_numbers(name)
            kind = kind_of(name, self.sample(name), self.table, holds_numbers=is_numeric)
            self._kinds[name] = kind
        return self._kinds[name]

    def sample(self, name: str) -> Cells:
        """A spread of the recorded cells, enough to tell what the column holds."""
        if name not in self._samples:
            cells = self.table.cells[name]
            cells = cells.dropna() if cells.hasnans else cells
            spread = cells.iloc[:: max(len(cells) // _SAMPLE, 1)]
            marked = marked_missing(spread, self.declared_missing(name))
            sample = spread[~marked] if marked.any() else spread
            self._samples[name] = sample if len(sample) else self.cells(name).dropna()[:_SAMPLE]
        return self._samples[name]

    def cells(self, name: str, notes: list[Note] | None = None) -> Cells:
        """The column as it was written, but for the markers of missing values."""
        cells = self.table.cells[name]
        marked = marked_missing(cells, self.declared_missing(name))
        if not marked.any():
            return cells
        if notes is not None:
            notes.append(Note.of(NoteKind.MARKERS, name, values=self.table.on_lines(cells, marked)))
        return cells.mask(marked)

    def declared_missing(self, name: str) -> tuple[str, ...]:
        """The user's codes, and the labels under which an SPSS or Stata file shows them."""
        codes = (*self._declared.get(EVERY_COLUMN, ()), *self._declared.get(name, ()))
        labels = self.table.labels.get(name, {})
        coded = (code.removesuffix(".0") for code in codes)
        return (*codes, *(labels[code] for code in coded if code in labels))

    def holds_numbers(self, name: str) -> bool:
        sample = self.sample(name)
        if not is_text(sample):
            return pd.api.types.is_numeric_dtype(sample)
        if plain_numbers(sample) is not None:
            return True
        spellings, _ = _spell(name, sample)
        numeric = spellings.is_number | spellings.in_other_unit
        exact = (numeric & ~spellings.at_limit).sum()
        share = spellings.counts[numeric].sum() / len(sample)
        # A few codes and a word, such as 1, 2 and None, are categories rather than typing errors.
        return bool(
            (exact >= 2 and share >= 0.95)
            or (exact > 10 and share >= 0.5 and exact > (~numeric).sum())
        )

    def as_feature(self, name: str) -> Reading:
        kind = self.kind(name)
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
        notes: list[Note] = []
        cells = self.cells(name, notes)
        numbers = plain_numbers(cells) if is_text(cells) else None
        if numbers is not None or pd.api.types.is_float_dtype(cells):
            cells = self._without_codes(name, cells if numbers is None else numbers, notes)
        return Reading(as_categories(name, cells, notes), notes)

    def as_numbers(self, name: str) -> Reading:
        notes: list[Note] = []
        cells = self.table.cells[name]
        if pd.api.types.is_datetime64_any_dtype(cells):
            raise CohortError(f"{quoted(name)} holds dates, not numbers.", "numeric")
        values = plain_numbers(cells) if is_text(cells) else cells.to_numpy(dtype=np.float64)
        # Looking for markers is slow, and a column of nothing but numbers has none.
        may_be_marked = values is None or np.isnan(values).any() or self.declared_missing(name)
        if is_text(cells) and may_be_marked:
            cells = self.cells(name, notes)
            values = plain_numbers(cells)
        if values is None or (is_text(cells) and self._points_may_group):
            values = self._spelt_numbers(name, cells, notes)
        return Reading(self._without_codes(name, values, notes), notes)

    def _without_codes(self, name: str, numbers: Iterable[float], notes: list[Note]) -> Cells:
        values = as_typed(np.asarray(numbers))
        marked = coded_missing(values, self.declared_missing(name))
        if marked.any():
            codes = self.table.on_lines(pd.Series(values), marked).astype("category")
            notes.append(Note.of(NoteKind.MARKERS, name, values=codes.map(cell_text)))
            values = np.where(marked, np.nan, values)
        return pd.Series(values, copy=False)

    @cached_property
    def _marks_in_file(self) -> set[str]:
        if self.table.separator is None:
            return set()
        numeric = [name for name, kind in self.kinds.items() if kind is Kind.NUMBER]
        return {mark for n in numeric for mark in _spell(n, self.sample(n)[:300])[0].marks_shown}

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

    def _spelt_numbers(self, name: str, cells: Cells, notes: list[Note]) -> Floats:
        spellings, codes = _spell(name, cells)
        mark = self._decimal_mark(name, spellings)
        values = spellings.values(mark)
        if spellings.unit == "%":
            _refuse_mixed_percentages(name, spellings, values)

        def seen(which: Flags, texts: Cells = spellings.texts) -> Cells:
            rows = np.append(which, False)[codes]
            return pd.Series(pd.Categorical(texts)[codes[rows]], self.table.lines[rows])

        def note(
            kind: NoteKind, which: Flags, texts: Cells = spellings.texts, **more: object
        ) -> None:
            if which.any():
                first = int(which.argmax())
                example = {"example": quoted(spellings.texts[first]), "number": values[first]}
                notes.append(Note.of(kind, name, values=seen(which, texts), **example, **more))

        for kind, (changed, detail) in spellings.habits.items():
            note(kind, changed & spellings.is_number, detail=detail)
        if spellings.in_other_unit.any():
            usual = seen(spellings.has_unit, spellings.units)
            note(NoteKind.TWO_UNITS, spellings.in_other_unit, spellings.units, usual=usual)
        else:
            note(NoteKind.UNIT, spellings.has_unit, spellings.units)
        note(NoteKind.GROUPED_DIGITS, spellings.is_ambiguous, mark=mark)
        if "," in spellings.marks_shown and not spellings.is_ambiguous.any():
            notes.append(Note.of(NoteKind.DECIMAL_COMMAS, name))
        note(NoteKind.AT_LIMITS, spellings.at_limit & spellings.is_number)
        note(NoteKind.NOT_NUMBERS, ~spellings.is_number & ~spellings.in_other_unit)
        return np.append(values, np.nan)[codes]


def _spell(name: str, cells: Cells) -> tuple[Spellings, Integers]:
    codes, distinct = pd.factorize(cells)
    counts = np.bincount(codes[codes >= 0], minlength=len(distinct))
    return Spellings.of(name, pd.Series(distinct), counts), codes


def _refuse_mixed_percentages(name: str, spellings: Spellings, values: Floats) -> None:
    bare = spellings.is_number & ~spellings.has_unit & (values != 0)
    if bare.any() and (values[bare] <= 1).all() and np.nanmedian(values[spellings.has_unit]) > 5:
        raise CohortError(
            f"{quoted(name)} mixes percentages with what may be fractions, such as "
            f"{quoted(spellings.texts[bare].iloc[0])}. Write them all the same way."
        )
