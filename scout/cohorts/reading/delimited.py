"""Read CSV and other separated text."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from scout.cohorts.cohort import CohortError
from scout.cohorts.notes import Note
from scout.cohorts.reading.grid import HEAD_ROWS, find_header, table_from_rows
from scout.cohorts.reading.limits import MOST_ROWS, check_shape
from scout.cohorts.reading.table import Table, make_table
from scout.words import quoted

_SEPARATORS = [",", ";", "\t", "|", " "]
_HEAD_CHARACTERS = 2**21


def read_delimited(text: str, separator: str | None, notes: list[Note]) -> Table:
    if re.match(r"\s*(<(\?xml|!doctype|html|table)|[{\[]\s*[\"{]|%PDF)", text, re.IGNORECASE):
        raise CohortError(
            "This is a web page, a PDF or a JSON or XML file, not a table. Open it in a "
            "spreadsheet and save it as CSV or .xlsx."
        )
    if declared := re.match(r'"?sep=(.)"?[,;\t ]*(?=\n)', text, re.IGNORECASE):
        separator, text = separator or declared[1], text[declared.end() :]
    text = text.rstrip("\n")
    separator = "\t" if separator in ("tab", "\\t") else separator
    separator = separator or _find_separator(text)
    if len(separator) != 1 or separator in '"\n\r':
        raise CohortError(
            f"The separator must be one character, or “tab”, not {quoted(separator)}.", "separator"
        )
    if separator == " ":
        text = "\n".join(line.strip(" ") for line in text.split("\n"))
    table = _read_regular(text, separator, notes)
    if table is None:
        lines, rows = [], []
        for line, row in _rows(text, separator):
            lines.append(line)
            rows.append(row)
            check_shape(len(rows) - HEAD_ROWS, len(row))
        table = table_from_rows(rows, lines, notes, separator)
    return table


def _find_separator(text: str) -> str:
    from clevercsv import Detector

    head = "\n".join(text[:20_000].split("\n")[:50])
    dialect = Detector().detect(head, delimiters=_SEPARATORS)
    return (dialect and dialect.delimiter) or ","


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line it starts on."""
    # The extra line is swallowed if, and only if, a quotation mark is left open.
    reader = csv.reader(io.StringIO(text + "\n\n"), delimiter=separator, skipinitialspace=True)
    last_line = text.count("\n") + 1
    line = 1
    try:
        for row in reader:
            if reader.line_num > line and (
                reader.line_num > last_line or _swallows_rows(row, separator)
            ):
                raise csv.Error
            if line <= last_line:
                yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise CohortError(
            f"A quotation mark on line {line} is never closed, or a cell there is far too long. "
            "Mend that line, or save the file as an Excel workbook."
        ) from None


def _swallows_rows(row: list[str], separator: str) -> bool:
    """Whether every line break in a quoted cell comes with a whole row's worth of separators."""
    return len(row) > 2 and any(
        "\n" in cell and cell.count(separator) == cell.count("\n") * (len(row) - 1) for cell in row
    )


def _read_regular(text: str, separator: str, notes: list[Note]) -> Table | None:
    """The quick way, for a file with one full row per line. None for any other."""
    if separator == " " or not separator.isascii() or ('"' in text and f'{separator} "' in text):
        return None
    try:
        numbered = list(islice(_rows(text[:_HEAD_CHARACTERS], separator), HEAD_ROWS))
    except CohortError:
        return None
    head = [row for _, row in numbered]
    if len(head) < HEAD_ROWS:
        return None
    header = find_header(head, [line for line, _ in numbered])
    if header.first_data >= len(head):
        return None
    names, first_line = header.names, numbered[header.first_data][0]
    data, start = text.encode(), 0
    for _ in range(first_line - 1):
        start = data.index(b"\n", start) + 1
    count = int(np.count_nonzero(np.frombuffer(data, np.uint8, offset=start) == ord("\n"))) + 1
    if count > MOST_ROWS and data.find(b'"', start) < 0 and data.find(b"\n\n", start) < 0:
        check_shape(count - 10, len(names))
    if data.count(b'"', max(data.rfind(b"\n"), start)) % 2:
        return None
    keys = [str(position) for position in range(len(names))]
    try:
        parsed = pyarrow.csv.read_csv(
            pa.py_buffer(data).slice(start),
            pyarrow.csv.ReadOptions(column_names=keys),
            pyarrow.csv.ParseOptions(
                delimiter=separator, ignore_empty_lines=False, newlines_in_values=True
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    if parsed.num_rows != count:
        return None
    check_shape(count, len(names))
    notes += header.notes
    frame = parsed.to_pandas()
    lines = np.arange(first_line, first_line + count)
    return make_table(names, [frame[key] for key in keys], lines, notes, separator)
