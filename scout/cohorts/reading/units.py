"""Units of measurement: how they are spelt, and where a file states them."""

import re

import pandas as pd

from scout.cohorts.reading.gaps import MARKERS
from scout.cohorts.reading.table import Cells, Table, fold, is_text

_WORD = r"[°µμA-Za-z][°µμ²³A-Za-z]{0,11}(?:[23]| Hg| ?m2)?"
_POWER_OF_TEN = r"(?:[x×*] ?)?10(?:[\^*eE]\d+|[⁰¹²³⁶⁹]+) ?"
_PER = r"(?:/[\w.µμ^²³]{1,10}(?: m[2²])?)"
UNIT = rf"%|[$£€]|(?:{_POWER_OF_TEN}|{_WORD}){_PER}{{0,3}}|/{_WORD}"
# Endings that are surely units, unlike those of 1st and 2nd, or of the stages 3a and 3b.
SURE_UNIT = r".*/.*|%|°?[cf]|k?g|lbs?|[cm]?m|in|mm ?hg|kpa|m?l"
_HEADING = r"(?:units?(?: of measure(?:ment)?)?|uom|einheit|unité|unidad|unità|eenheid)"


def unit_key(unit: str) -> str:
    """One spelling for each unit.

    >>> unit_key("µg/L") == unit_key("mcg/l"), unit_key("x10^9/L") == unit_key("10⁹/l")
    (True, True)
    """
    key = re.sub(r"^(?:[x×*] ?)?10[\^*e]?", "10", fold(unit))
    return re.sub(r"[ °^]", "", key).replace("μ", "u").replace("mcg", "ug")


def units_in_name(name: str) -> set[str]:
    """Whatever could be the unit in a name such as "CRP (mg/L)"."""
    pieces = [*re.split(r"[()\[\],]", name), *re.split(r"[()\[\],\s_]", name)]
    return set(map(unit_key, pieces))


def units_beside(table: Table, name: str) -> "Cells | None":
    """Each row's unit, if a column of its own or a row under the names states it."""
    names = list(table.cells.columns)
    own = re.escape(_spaced(re.sub(r"\(.*\)$|[ _.](?i:value|result)$", "", name)))
    heading = re.compile(rf"{own}(?: value| result)? ?{_HEADING}|{_HEADING}(?: of| for)? {own}")
    for other in names:
        if other != name and heading.fullmatch(_spaced(other)) and is_text(table.cells[other]):
            return table.cells[other].mask(table.cells[other].isin(MARKERS))
    # A bare "Unit" may be the hospital's, so only what is surely a measure counts.
    for other in names[names.index(name) + 1 :][:1]:
        if re.fullmatch(rf"{_HEADING}(?: \d+)?", _spaced(other)) and is_text(table.cells[other]):
            units = table.cells[other]
            return units.where(units.str.lower().str.fullmatch(rf"(?:{SURE_UNIT})"))
    label = table.under_the_names.get(name, "").strip("()[] ")
    is_unit = re.fullmatch(UNIT, label) and re.fullmatch(SURE_UNIT, label.lower())
    return pd.Series(label, table.cells.index, dtype="str") if is_unit else None


def _spaced(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", fold(name)))
