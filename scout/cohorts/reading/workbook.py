"""Read a workbook's sheets, with what a person sees in them but the cells do not hold."""

import io
import re
import zipfile
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from scout.cohorts.cohort import CohortError
from scout.cohorts.notes import Note, NoteKind
from scout.cohorts.reading.grid import HEAD_ROWS, find_header, table_from_grid
from scout.cohorts.reading.limits import check_shape
from scout.cohorts.reading.table import Sheets, Table, cell_text

_HIDDEN_ROW = re.compile(rb'<row (?=[^>]*\bhidden="(?:1|true)")[^>]*?\br="(\d+)"')
# A formula whose result is empty text has the type "str".
_UNSAVED_FORMULA = re.compile(
    rb'<c r="([A-Z]+)(?![^>]*t="str")[^>]*><f\b(?:[^<]*/>|[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def read_workbook(data: bytes) -> Sheets:
    from python_calamine import CalamineWorkbook

    markup: dict[str, bytes] = {}
    if data.startswith(b"PK"):
        data, markup = _unzipped(data)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets: Sheets = {}
    for name in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(name)
        try:
            check_shape(sheet.height - 1, sheet.width)
            rows = [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
            notes = _fill_merged(rows, sheet.merged_cell_ranges or [])
            table = table_from_grid(
                pd.DataFrame(rows, dtype="str"), np.arange(len(rows)) + 1, notes
            )
            sheets[name] = _with_unseen(table, rows, markup.get(name, b""))
        except CohortError as error:
            sheets[name] = error
    return sheets


def _unzipped(data: bytes) -> tuple[bytes, dict[str, bytes]]:
    """The archive in the plain form that calamine insists on, and each sheet's markup."""
    plain = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as given, zipfile.ZipFile(plain, "w") as copy:
        parts = {name: given.read(name) for name in given.namelist()}
        for name, part in parts.items():
            copy.writestr(name, part)
    book, links = (
        ElementTree.fromstring(parts.get(path, b"<absent/>"))
        for path in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    paths = {link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/xl/") for link in links}
    return plain.getvalue(), {
        sheet.get("name", ""): parts.get(paths.get(link, ""), b"")
        for sheet in book.iterfind(".//{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id")
    }


def _fill_merged(
    rows: list[list[str]], ranges: list[tuple[tuple[int, int], tuple[int, int]]]
) -> list[Note]:
    """Only downwards: a cell that is merged across columns is a title or a group's heading."""
    tall = [(top, end, at) for (top, at), (end, _) in ranges if top < min(end, len(rows))]
    for top, end, at in tall:
        for row in rows[top + 1 : end + 1]:
            row[at : at + 1] = rows[top][at : at + 1]
    return [Note.of(NoteKind.MERGED_CELLS)] if tall else []


def _with_unseen(table: Table, rows: list[list[str]], markup: bytes) -> Table:
    notes = list(table.notes)
    hidden = np.intersect1d([int(line) for line in _HIDDEN_ROW.findall(markup)], table.lines)
    if len(hidden):
        notes.append(Note.of(NoteKind.HIDDEN_ROWS, lines=hidden))
    unsaved = set(map(_position, set(_UNSAVED_FORMULA.findall(markup))))
    names = enumerate(find_header(rows[:HEAD_ROWS], range(HEAD_ROWS)).names) if unsaved else ()
    if columns := [name.strip() for position, name in names if position in unsaved]:
        notes.append(Note.of(NoteKind.UNSAVED_FORMULAS, *columns))
    return replace(table, notes=notes)


def _position(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1])) - 1
