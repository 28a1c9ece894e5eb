"""Read numbers as people write them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from scout.arrays import Flags, Floats, Integers
from scout.cohorts.reading.table import Cells

_PARTS = (
    r"^(?P<limit>[<>]=?|[≤≥])?\s*[$£€]?(?P<digits>[-+]?[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?)"
    r"(?P<plus>\+)?\s*(?P<unit>%|[$£€]|[°µμA-Za-z][°µμ/²³A-Za-z]{0,11}(?:/?m2)?)?$"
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


@dataclass(frozen=True, eq=False)
class Spellings:
    """A column's distinct texts, read both with a decimal point and with a decimal comma."""

    texts: Cells
    counts: Integers
    by_point: Floats
    by_comma: Floats
    at_limit: Flags
    has_unit: Flags
    unit: str

    @classmethod
    def of(cls, texts: Cells, counts: Integers) -> "Spellings":
        tidy = texts.str.translate(_FULL_WIDTH).str.replace("[\u00a0\u202f\u2009]", " ", regex=True)
        tidy = tidy.str.replace("[\u2212\u2013]", "-", regex=True).str.replace("\u2019", "'")
        parts = tidy.str.lstrip("'").str.extract(_PARTS).fillna("")
        units = parts["unit"].str.casefold()
        tally: Counter[str] = Counter()
        for unit, count in zip(units, counts, strict=True):
            tally[unit] += int(count)
        # One unit is dropped. A value in any other is not on the same scale, so it is not read.
        named = [unit for unit, _ in tally.most_common() if unit]
        usual = named[0] if named and (named == ["%"] or tally[named[0]] > tally[""]) else ""
        digits = parts["digits"].where((units == "") | (units == usual), "")
        has_unit = ((units == usual) & (units != "")).to_numpy()
        return cls(
            texts,
            counts,
            _values(digits, ".", ","),
            _values(digits, ",", "."),
            ((parts["limit"] != "") | (parts["plus"] != "")).to_numpy(),
            has_unit,
            str(parts["unit"][has_unit].iloc[0]) if usual else "",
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
