"""Read numbers as people write them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from scout.arrays import Flags, Floats, Integers
from scout.cohorts.notes import NoteKind
from scout.cohorts.reading.habits import HABITS
from scout.cohorts.reading.table import Cells

_WORD = r"[°µμA-Za-z][°µμ²³A-Za-z]{0,11}(?:[23]| Hg| ?m2)?"
_POWER_OF_TEN = r"(?:[x×*] ?)?10(?:[\^*eE]\d+|[⁰¹²³⁶⁹]+) ?"
_PER = r"(?:/[\w.µμ^²³]{1,10}(?: m[2²])?)"
_UNIT = rf"%|[$£€]|(?:{_POWER_OF_TEN}|{_WORD}){_PER}{{0,3}}|/{_WORD}"
# Endings that are surely units, unlike those of 1st and 2nd, or of the stages 3a and 3b.
_SURE_UNIT = r".*/.*|%|°?[cf]|k?g|lbs?|[cm]?m|in|mm ?hg|kpa|m?l"
_PARTS = (
    r"^(?P<limit>[<>]=?|[≤≥])?\s*[$£€]?(?P<digits>[-+]?[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?)"
    rf"(?P<plus>\+)?\s*(?P<unit>{_UNIT})?$"
)
# East Asian keyboards type these twins of the ASCII characters.
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_EXPONENT = r"(?:[eE][-+]?\d+)?"


def _style(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}' ]\d{{3}})+|[1-9]\d?(?:[{thousands}]\d\d)+,\d{{3}}"
    return rf"[-+]?(?:{grouped}|\d*)(?:[{decimal}]\d*)?{_EXPONENT}"


def plain_numbers(cells: Cells) -> Floats | None:
    """The numbers, if every cell is a bare one with at most a decimal point."""
    try:
        pa.array(cells.iloc[:100]).cast(pa.float64())
        return np.asarray(pa.array(cells).cast(pa.float64()), dtype=np.float64)
    except pa.ArrowInvalid:
        return None


def as_typed(values: Floats) -> Floats:
    """Undo single precision, in which 5.7 is 5.6999998 and so falls under a cut-off of 5.7."""
    for part in (values[:: len(values) // 2000 + 1], values):
        single = np.where(np.abs(part) < 1e6, part, np.nan).astype(np.float32)
        shortest = pa.array(single).cast(pa.string())
        typed = np.where(np.isnan(single), part, shortest.cast(pa.float64()))
        # A file that was exported from single precision keeps only some of the stray digits.
        is_short = np.asarray(pc.utf8_length(pc.utf8_ltrim(shortest, "-0."))) <= 7
        if np.array_equal(typed, part, equal_nan=True) or not (is_short | (single == part)).all():
            return values
    return typed


@dataclass(frozen=True, eq=False)
class Spellings:
    """A column's distinct texts, read both with a decimal point and with a decimal comma."""

    texts: Cells
    counts: Integers
    by_point: Floats
    by_comma: Floats
    at_limit: Flags
    has_unit: Flags
    in_other_unit: Flags
    units: Cells
    unit: str
    # For each habit that was undone: the texts that it changed, and a detail for its note.
    habits: dict[NoteKind, tuple[Flags, str]]

    @classmethod
    def of(cls, name: str, texts: Cells, counts: Integers) -> "Spellings":
        tidy = texts.str.translate(_FULL_WIDTH).str.replace("[\u00a0\u202f\u2009]", " ", regex=True)
        tidy = tidy.str.replace("[\u2212\u2013]", "-", regex=True).str.replace("\u2019", "'")
        tidy, habits = tidy.str.lstrip("'"), {}
        for kind, rule in HABITS.items():
            if rewritten := rule(name, tidy):
                habits[kind] = (rewritten[0] != tidy).to_numpy(), rewritten[1]
                tidy = rewritten[0]
        parts = tidy.str.extract(_PARTS).fillna("")
        units = parts["unit"].str.casefold()
        tally: Counter[str] = Counter()
        for unit, count in zip(units, counts, strict=True):
            tally[unit] += int(count)
        # One unit is dropped. A value in any other is not on the same scale, so it is not read.
        named = [unit for unit, _ in tally.most_common() if unit]
        usual = named[0] if named and (named == ["%"] or tally[named[0]] > tally[""]) else ""
        digits = parts["digits"].where((units == "") | (units == usual), "")
        has_unit = ((units == usual) & (units != "")).to_numpy()
        is_sure = units.str.fullmatch(_SURE_UNIT).to_numpy()
        spelt = str(parts["unit"][has_unit].iloc[0]) if usual else ""
        return cls(
            texts,
            counts,
            _values(digits, ".", ","),
            _values(digits, ",", "."),
            ((parts["limit"] != "") | (parts["plus"] != "")).to_numpy(),
            has_unit,
            is_sure & ~has_unit & is_sure[has_unit].any(),
            parts["unit"].mask(has_unit, spelt),
            spelt,
            habits,
        )

    @property
    def is_number(self) -> Flags:
        return ~(np.isnan(self.by_point) & np.isnan(self.by_comma))

    @property
    def is_ambiguous(self) -> Flags:
        """Such as 1,234, which is either a little over one or over a thousand."""
        differs: Flags = (self.by_point < self.by_comma) | (self.by_point > self.by_comma)
        return differs

    @property
    def marks_shown(self) -> set[str]:
        """The decimal marks that some value here can only be read with."""
        point, comma = ~np.isnan(self.by_point), ~np.isnan(self.by_comma)
        return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}

    def values(self, decimal: str) -> Floats:
        first, second = self.by_point, self.by_comma
        if decimal == ",":
            first, second = second, first
        return np.where(np.isnan(first), second, first)


def _values(digits: Cells, decimal: str, thousands: str) -> Floats:
    fits = digits.str.fullmatch(_style(decimal, thousands)) & (digits != "")
    bare = digits.where(fits).str.replace(f"[{thousands}' ]", "", regex=True)
    bare = bare.str.replace(decimal, ".").str.lstrip("+")
    values = plain_numbers(bare)
    return pd.to_numeric(bare, errors="coerce").to_numpy(np.float64) if values is None else values
