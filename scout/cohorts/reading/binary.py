"""Read workbooks, SPSS, Stata and Parquet files, in a process of their own.

These parsers are native code. A damaged file can crash one or exhaust the memory, which must not
take the dashboard with it. The bytes go through pipes, never through the disk.
"""

import io
import pickle
import subprocess
import sys
from contextlib import suppress
from typing import Any

import pandas as pd

from scout.cohorts.cohort import CohortError
from scout.cohorts.reading.grid import table_from_rows
from scout.cohorts.reading.limits import MOST_BYTES, check_bytes, check_shape
from scout.cohorts.reading.table import Table, cell_text, table_from_frame
from scout.words import listed, quoted

# Each sheet's table, or the reason that it has none. Other formats have one, under the name "".
Sheets = dict[str, Table | CohortError]

_SECONDS_ALLOWED = 300
_MEMORY_ALLOWED = 8 * 2**30
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from scout.cohorts.reading.binary import serve; serve(sys.argv[1])"
)


def read_binary(data: bytes, kind: str) -> Sheets:
    command = [sys.executable, "-c", _START, kind, *sys.path]
    with suppress(subprocess.SubprocessError):
        answer = subprocess.run(
            command, input=data, capture_output=True, check=True, timeout=_SECONDS_ALLOWED
        )
        sheets: Sheets = pickle.loads(answer.stdout)
        return sheets
    raise CohortError(
        f"This {kind} file cannot be opened. It may be damaged, protected by a password, or have "
        "stray cells far from the table. Save the table again, as CSV if you can."
    )


def serve(kind: str) -> None:
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # a stricter limit is in force already
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_ALLOWED, _MEMORY_ALLOWED))
    data = sys.stdin.buffer.read()
    sheets: Sheets
    try:
        if kind == "Excel":
            sheets = _workbook(data)
        else:
            sheets = {"": _parquet(data) if kind == "Parquet" else _labelled(data, kind)}
    except CohortError as error:
        sheets = {"": error}
    pickle.dump(sheets, sys.stdout.buffer)


def _workbook(data: bytes) -> Sheets:
    from python_calamine import CalamineWorkbook

    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets: Sheets = {}
    for name in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(name)
        try:
            check_shape(sheet.height - 1, sheet.width)
            rows = [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
            sheets[name] = table_from_rows(rows, range(1, len(rows) + 1), [])
        except CohortError as error:
            sheets[name] = error
    return sheets


def _parquet(data: bytes) -> Table:
    import pyarrow as pa
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
    check_shape(file.metadata.num_rows, file.metadata.num_columns)
    batches, size = [], 0
    for batch in file.iter_batches(batch_size=4096):
        size += batch.nbytes
        check_bytes(size, unpacked=True)
        batches.append(batch)
    return table_from_frame(pa.Table.from_batches(batches, file.schema_arrow).to_pandas())


def _labelled(data: bytes, kind: str) -> Table:
    import pyreadstat

    read: Any = pyreadstat.read_sav if kind == "SPSS" else pyreadstat.read_dta
    _, about = read(io.BytesIO(data), metadataonly=True)
    check_shape(about.number_rows or 0, about.number_columns)
    # Both formats take 8 bytes for a full number. The row count may be absent, so cap the read too.
    most_rows = MOST_BYTES // (8 * about.number_columns) + 1
    check_bytes(8 * (about.number_rows or 0) * about.number_columns, unpacked=True)
    frame, about = read(io.BytesIO(data), row_limit=most_rows)
    check_bytes(8 * frame.size, unpacked=True)
    notes: list[str] = []
    for name, labels in about.variable_value_labels.items():
        frame[name] = _with_labels(frame[name], labels, notes)
    return table_from_frame(frame, notes)


def _with_labels(column: "pd.Series[Any]", labels: dict[Any, str], notes: list[str]) -> Any:
    present = set(column.dropna()) - {""}
    used = {code: label for code, label in labels.items() if code in present}
    if len(used) == len(present):
        return column.map(used)
    if used:
        meanings = listed(f"{cell_text(code)} is {quoted(label)}" for code, label in used.items())
        notes.append(
            f"Only some values of {quoted(column.name)} have labels ({meanings}), so its numbers "
            "were kept. Declare any code that means missing."
        )
    return column
