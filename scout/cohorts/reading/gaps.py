"""The ways in which files say that a value is missing."""

from collections.abc import Sequence

import numpy as np

from scout.arrays import Floats, Integers
from scout.cohorts.cohort import Caution
from scout.cohorts.reading.table import Cells, fold, is_text
from scout.words import count_of, on_lines, quoted, quoted_list

# "None" is absent on purpose: it is a grade of cough.
_MARKERS = (
    *("na", "n/a", "n.a.", "n.a", "nan", "<na>", "nat", "null", "\\n", ".", "..", "?", "??"),
    *("-", "--", "---", "\u2013", "\u2014", "missing", "(missing)", "(blank)", "unknown", "unk"),
    *("not known", "not recorded", "not available", "not done", "not measured", "no data"),
    *("#n/a", "#null!", "#value!", "#div/0!", "#ref!", "#num!", "#name?"),
)
_SPELLINGS = sorted(
    {
        spelling
        for marker in _MARKERS
        for spelling in (marker, marker.upper(), marker.title(), marker.capitalize())
    }
    | {"NaN", "NaT", "N/a"}
)
_CODES = np.array([-1, -7, -8, -9, 77, 88, 99, 99.9, 777, 888, 998, 999, 999.9, 9999, 99999])


def without_markers(name: str, cells: Cells, declared: Sequence[str], notes: list[str]) -> Cells:
    if not is_text(cells):
        return cells
    marked = cells.isin(_SPELLINGS)
    if declared:
        marked |= cells.str.casefold().isin([fold(text) for text in declared])
    if not marked.any():
        return cells
    notes.append(
        f"In {quoted(name)}, {quoted_list(cells[marked].unique())} counted as not recorded "
        f"({count_of(int(marked.sum()), 'cell')})."
    )
    return cells.mask(marked)


def without_codes(name: str, values: Floats, declared: Sequence[str], notes: list[str]) -> Floats:
    """Blank out declared codes however they are spelt, and infinities."""
    codes = []
    for text in declared:
        try:
            codes.append(float(text.replace(",", ".")))
        except ValueError:
            continue
    # Squaring anything larger overflows, and no measurement comes near it.
    marked = np.isin(values, codes) | (values > 1e100) | (values < -1e100)
    if not marked.any():
        return values
    found = (f"{value:g}" for value in np.unique(values[marked]))
    notes.append(
        f"In {quoted(name)}, {quoted_list(found)} counted as not recorded "
        f"({count_of(int(marked.sum()), 'cell')})."
    )
    return np.where(marked, np.nan, values)


def suspect_codes(name: str, values: Floats, lines: Integers) -> list[Caution]:
    """Point at values such as 999 that lie far from every other. They are never removed unasked."""
    codes = np.concatenate([_CODES, -_CODES[4:]])
    if not np.isin([np.fmin.reduce(values), np.fmax.reduce(values)], codes).any():
        return []
    is_code = np.isin(values, codes)
    others = values[~is_code & ~np.isnan(values)]
    if not len(others):
        return []
    low, high = others.min(), others.max()
    reach = max(high - low, 1.0)
    far = (values > high + reach) | (values < low - reach)
    far |= (values < 0) & (low >= 0) & (len(np.unique(others[:1000])) > 2)
    return [
        Caution(
            f"{quoted(name)} is {code:g} for {count_of(int((values == code).sum()), 'patient')} "
            f"({on_lines(lines[values == code])}), while the rest run from {low:g} to {high:g}. "
            f"If {code:g} is a code for “not recorded”, declare it missing. Until then it counts "
            "as a real value."
        )
        for code in np.unique(values[is_code & far])
    ]
