"""A file's cells under their column names, before any meaning is given to them."""

import datetime
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from scout.arrays import Flags, Integers
from scout.cohorts.cohort import CohortError
from scout.cohorts.notes import Note, NoteKind
from scout.cohorts.reading.limits import check_shape
from scout.words import count_of, quoted, quoted_list

Cells: TypeAlias = "pd.Series[Any]"

_SUMMARY_ROW = re.compile(r"(grand )?(totals?|sum|mean|average|median|count)\b", re.IGNORECASE)
# These could also be a patient's name or initials, so one alone at the end is kept.
_STATISTIC = re.compile(
    r"(s\.?d|std?\.? ?(dev)?|standard \w+|sem?|var(iance)?|min(imum)?|max(imum)?|range|iqr|n|%)\W*",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Table:
    # Each column holds trimmed text, numbers or dates. A blank cell is NaN.
    cells: pd.DataFrame
    lines: Integers
    notes: list[Note] = field(default_factory=list)
    # Set for text files, where it hints at the decimal mark.
    separator: str | None = None
    # For each column of an SPSS or Stata file whose labels are shown: each code's label.
    labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # The columns that were made by splitting another.
    parts: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def on_lines(self, column: Cells, rows: Flags) -> Cells:
        """Some of a column's cells, indexed by their lines, as a note holds them."""
        return column[rows].set_axis(self.lines[rows])

    def find(self, name: object, option: str) -> str:
        if (found := self.called(name)) is None:
            known = quoted_list(self.cells.columns, 30)
            raise CohortError(f"There is no column {quoted(name)}. Choose from {known}.", option)
        return found

    def called(self, name: object) -> str | None:
        """The one column that could be meant, forgiving case and spacing."""
        alike = [
            own for own in self.cells.columns if name is not None and fold(own) == fold(str(name))
        ]
        return str(name) if name in alike else alike[0] if len(alike) == 1 else None


# Each sheet's table, or the reason that it has none. Other formats have one, under the name "".
Sheets: TypeAlias = dict[str, Table | CohortError]


def fold(text: str) -> str:
    """Text without the differences of case and spacing that people do not mean."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def cell_text(value: Any) -> str:
    """A typed value as the text that would be read back as that value."""
    if isinstance(value, str):
        return value
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        if math.isnan(value):
            return ""
        text = str(value).removesuffix(".0")
        # A trailing zero stops a stored 1.234 from looking like a thousand and more.
        return text + "0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value)


def table_from_frame(frame: pd.DataFrame, notes: Sequence[Note] = ()) -> Table:
    check_shape(*frame.shape)
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [_plain(frame.iloc[:, i].reset_index(drop=True)) for i in range(frame.shape[1])]
    names = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in frame.columns]
    # Lines are numbered as they would be in a spreadsheet, under a header.
    return make_table(names, columns, np.arange(2, len(frame) + 2), list(notes))


def _plain(column: Cells) -> Cells:
    kinds = pd.api.types
    if kinds.is_datetime64_any_dtype(column):
        return column
    if kinds.is_integer_dtype(column) and (column.abs() > 2**53).any():
        return column.astype("str")  # long record numbers would lose digits as floats
    if kinds.is_integer_dtype(column) or kinds.is_float_dtype(column):
        return pd.Series(column.to_numpy(dtype=np.float64, na_value=np.nan))
    if isinstance(column.dtype, pd.StringDtype):
        return column.astype("str")
    texts = (cell_text(value).encode(errors="replace").decode() for value in column.tolist())
    return pd.Series(list(texts), dtype="str")


def is_text(column: Cells) -> bool:
    return isinstance(column.dtype, pd.StringDtype)


def make_table(
    names: list[str],
    columns: list[Cells],
    lines: Integers,
    notes: list[Note],
    separator: str | None = None,
) -> Table:
    """Trim the cells, and drop what is not a patient: blank rows, repeated headers, totals."""
    names = [unicodedata.normalize("NFC", " ".join(name.split())) for name in names]
    columns = [_trimmed(column) if is_text(column) else column for column in columns]
    filled = np.zeros(len(lines), np.int64)
    for column in columns:
        filled += column.notna().to_numpy()
    keep = filled > 0
    blank_inside = int((~keep[: len(keep) - int(keep[::-1].argmax())]).sum()) if keep.any() else 0
    if blank_inside:
        notes.append(Note.of(NoteKind.BLANK_ROWS, skipped=count_of(blank_inside, "blank row")))
    repeats = _repeated_headers(names, columns, keep)
    if repeats.any():
        notes.append(Note.of(NoteKind.REPEATED_HEADER, lines=lines[repeats]))
        keep &= ~repeats
    footer = _footer(columns, filled, keep)
    if footer:
        notes.append(Note.of(NoteKind.FOOTER, lines=lines[footer]))
        keep[footer] = False
    if not keep.any():
        raise CohortError(
            "The table has no patients: there are no rows under the column names. Export it again "
            "with one row per patient."
        )
    if not keep.all():
        columns = [column[keep].reset_index(drop=True) for column in columns]
    return Table(_named(names, columns, notes), lines[keep], notes, separator)


def _trimmed(column: Cells) -> Cells:
    trimmed = column.str.strip() if _may_hold_spaces(column) else column
    blank = trimmed == ""
    return trimmed.mask(blank) if blank.any() else trimmed


def _may_hold_spaces(column: Cells) -> bool:
    """Judged from the raw bytes, which is far quicker than trimming every cell."""
    cells = pa.array(column)
    for chunk in getattr(cells, "chunks", [cells]):
        # As signed bytes, white space and everything beyond ASCII lie below 33.
        if np.frombuffer(chunk.buffers()[-1] or b"", np.int8).min(initial=33) < 33:
            return True
    return False


def _repeated_headers(names: list[str], columns: list[Cells], candidates: Flags) -> Flags:
    repeats = candidates.copy()
    for name, column in zip(names, columns, strict=True):
        if name and repeats.any():
            repeats &= is_text(column) and column.isin([name, "\ufeff" + name]).to_numpy()
    return repeats & any(names)


def _footer(columns: list[Cells], filled: Integers, keep: Flags) -> list[int]:
    footer: list[int] = []
    is_sure = False
    for row in np.flatnonzero(keep)[:0:-1][:10]:
        first = next(column for column in columns if pd.notna(column.iloc[row]))
        cell = first.iloc[row]
        if not isinstance(cell, str) or (first == cell).sum() > 1:
            break
        is_remark = filled[row] == 1 and len(columns) > 2 and " " in cell
        if not (is_remark or _SUMMARY_ROW.match(cell) or _STATISTIC.fullmatch(cell)):
            break
        is_sure = bool(footer) or not _STATISTIC.fullmatch(cell) or not keep[row - 1]
        footer.insert(0, int(row))
    return footer if is_sure else []


def _named(names: list[str], columns: list[Cells], notes: list[Note]) -> pd.DataFrame:
    named: dict[str, Cells] = {}
    taken = set(names)
    for position, (given, column) in enumerate(zip(names, columns, strict=True), start=1):
        if not given and column.isna().all():
            continue
        name = given or f"Unnamed column {position}"
        if name in named:
            copy = next(n for n in range(2, len(names) + 2) if f"{name} ({n})" not in taken)
            name = f"{name} ({copy})"
            taken.add(name)
            notes.append(Note.of(NoteKind.RENAMED, name, name=quoted(given), position=position))
        named[name] = column
    if len(named) < 2:
        raise CohortError(
            "Only one column was found. The table needs a column of test results and at least one "
            "other. If it has them, save it again as CSV, or say what separates the columns.",
            "separator",
        )
    return pd.DataFrame(named, copy=False)
