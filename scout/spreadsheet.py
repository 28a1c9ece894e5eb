"""CSV that a spreadsheet opens as text and numbers, never as formulas."""

import re

import numpy as np
import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
# Where the list separator is a semicolon, a spreadsheet starts a new cell after each one.
_FORMULA_IN_A_LATER_CELL = re.compile(r"([;\t\n\r][\s\"]*)(?=[=+\-@])")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
# The apostrophes that `to_csv` adds, between what precedes and what follows them.
_GUARD = r"""(^|[;\t\n\r][\s"]*)'(\s*[=+\-@＝＋－＠])"""


def unguarded(texts: "pd.Series[str]") -> "pd.Series[str]":
    """The texts as they were before `to_csv`."""
    return texts.str.replace(_GUARD, r"\1\2", regex=True)


def _as_text(value: object) -> object:
    if not isinstance(value, str) or _NUMBER.fullmatch(value):
        return value
    value = _FORMULA_IN_A_LATER_CELL.sub(r"\1'", value)
    return f"'{value}" if _FORMULA.match(value) else value


def to_csv(table: pd.DataFrame) -> str:
    """Put an apostrophe before any text that a spreadsheet would run."""
    safe = table.copy(deep=False)
    for position, (_, column) in enumerate(table.items()):
        if not pd.api.types.is_numeric_dtype(column):
            codes, distinct = pd.factorize(column)
            texts = np.array([*map(_as_text, distinct.tolist()), None], dtype=object)
            safe.isetitem(position, texts[codes])
    header = [str(_as_text(str(name))) for name in table.columns]
    return safe.to_csv(index=False, header=header, lineterminator="\n")


def to_csv_bytes(table: pd.DataFrame) -> bytes:
    """With the byte-order mark that makes Excel read accents correctly, if there are any."""
    text = to_csv(table)
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")
