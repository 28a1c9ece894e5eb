"""Find the column names among the first rows of a text file or a sheet."""

import re
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd

from scout.cohorts.cohort import CohortError
from scout.cohorts.reading.limits import check_shape
from scout.cohorts.reading.table import Table, make_table
from scout.words import count_of, on_lines

Row = Sequence[str]

HEAD_ROWS = 200
_NUMBER = re.compile(r"\s*[-+<>]?[\d.,]*\d%?\s*")


def find_header(head: Sequence[Row]) -> tuple[int, int]:
    """The position of the row of names, and of the first row of data."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    used = [position for position, count in enumerate(filled) if count]
    if not used:
        raise CohortError("The file is empty. Export it again with one row per patient.")
    typical = float(np.median([filled[position] for position in used[len(used) // 2 :]]))
    wide = [position for position in used if filled[position] >= max(2, typical / 2)] or used

    # A title of several cells, or a row of group headings, sits above a fuller row of names.
    header = wide[0]
    for position in wide[1:12]:
        if filled[position] > filled[header] and _names_columns(head, position):
            header = position
        elif filled[position] >= typical:
            break
    below = [position for position in used if position > header]
    if len(below) >= 5 and _is_data(head[header], [head[position] for position in below]):
        raise CohortError(
            "The first row holds values rather than column names. Add a row of names at the top."
        )
    has_units = len(below) >= 5 and _is_units(head[below[0]], [head[p] for p in below[1:]])
    return header, below[0] + 1 if has_units else header + 1


def _columns_under(row: Row, rows: Sequence[Row]) -> list[tuple[str, list[str]]]:
    return [
        (cell.strip(), [r[i].strip() for r in rows if i < len(r) and r[i].strip() and r != row])
        for i, cell in enumerate(row)
        if cell.strip()
    ]


def _is_numeric(cells: list[str]) -> bool:
    return bool(cells) and sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= 0.8 * len(cells)


def _names_columns(head: Sequence[Row], position: int) -> bool:
    return not any(
        _NUMBER.fullmatch(cell) or cell in below
        for cell, below in _columns_under(head[position], head[position + 1 :])
    )


def _is_data(row: Row, rows: Sequence[Row]) -> bool:
    signs = [
        bool(_NUMBER.fullmatch(cell)) if _is_numeric(below) else cell in below
        for cell, below in _columns_under(row, rows)
        if _is_numeric(below) or 0 < len(set(below)) <= len(below) / 3
    ]
    return bool(signs) and all(signs)


def _is_units(row: Row, rows: Sequence[Row]) -> bool:
    """Whether this is a second row of labels: different words over two columns of numbers."""
    columns = _columns_under(row, rows)
    over_numbers = {cell for cell, below in columns if _is_numeric(below)}
    return len(over_numbers) >= 2 and not any(
        _NUMBER.fullmatch(cell) or cell in below for cell, below in columns
    )


def header_notes(head: Sequence[Row], header: int, first_data: int) -> list[str]:
    titles = sum(any(cell.strip() for cell in row) for row in head[:header])
    notes = [f"Skipped {count_of(titles, 'line')} above the column names."] if titles else []
    if first_data > header + 1:
        notes.append("Skipped a row of units or labels under the column names.")
    return notes


def table_from_rows(
    rows: Sequence[Row], lines: Sequence[int], notes: list[str], separator: str | None = None
) -> Table:
    header, first_data = find_header(rows[:HEAD_ROWS])
    notes += header_notes(rows[:HEAD_ROWS], header, first_data)
    names, body, body_lines = list(rows[header]), rows[first_data:], np.array(lines[first_data:])
    check_shape(len(body), len(names))
    if separator is not None:
        names = _check_widths(names, body, list(body_lines), notes)
    padded = zip_longest(names, *(row[: len(names)] for row in body), fillvalue="")
    columns = [pd.Series(cells[1:], dtype="str") for cells in padded]
    return make_table(names, columns, body_lines.astype(np.int64), notes, separator)


def _check_widths(
    names: list[str], body: Sequence[Row], lines: list[int], notes: list[str]
) -> list[str]:
    """Refuse rows whose cells may have slid into the wrong columns."""
    rows = [(line, row) for line, row in zip(lines, body, strict=True) if len(row) > 1]
    width = len(names)
    # R writes row names without a heading above them.
    if (
        len(rows) > 1
        and all(len(row) == width + 1 and row[-1].strip() for _, row in rows)
        and [row[0].strip() for _, row in rows] == [str(n + 1) for n in range(len(rows))]
        and not re.search(r"id|no|num|row|index", names[0], re.IGNORECASE)
    ):
        return ["", *names]
    for line, row in rows:
        if any(cell.strip() for cell in row[width:]):
            raise CohortError(
                f"Line {line} has {len(row)} cells, but there are {width} column names. A value "
                "may hold the separator, such as a decimal comma, without quotes around it. Mend "
                "that line, or save the file as an Excel workbook."
            )
    named = max(position for position, name in enumerate(names, start=1) if name.strip())
    short = [line for line, row in rows if len(row) < named and any(map(str.strip, row))]
    if short:
        notes.append(
            f"There are fewer cells than column names on {on_lines(short)}. The last columns were "
            "taken as blank there: check that no cell is missing from the middle."
        )
    return names
