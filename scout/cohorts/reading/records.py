"""How records systems lay a table out: REDCap's events and forms, and two numbers in a cell."""

import re
from dataclasses import replace

import pandas as pd

from scout.cohorts.notes import Note, NoteKind
from scout.cohorts.reading import names
from scout.cohorts.reading.table import Cells, Table, cell_text, is_text
from scout.words import quoted_list

_PAIR = r"^(\d{2,3}) ?/ ?(\d{2,3})(?: ?mm ?[Hh]g)?$"
_CHECKBOX = re.compile(r".+___\w+|.+\(choice=.*\)")


def as_one_row_each(table: Table) -> Table:
    """The table with a row for each patient and a value in each cell, as far as that is clear."""
    for rule in (_join_events, _split_pairs, _doubt_unanswered_forms):
        table = rule(table)
    return table


def _join_events(table: Table) -> Table:
    """REDCap writes a row for each event, under the record's number in the first column."""
    cells, events = table.cells, list(filter(names.names_an_event, table.cells.columns[1:]))
    record = cells.iloc[:, 0]
    if not events or record.hasnans or record.is_unique:
        return table
    patients = cells.drop(columns=events).groupby(record.to_numpy(), sort=False)
    if (patients.nunique() > 1).any(axis=None):
        return replace(table, notes=[*table.notes, Note.of(NoteKind.EVENTS_NOT_JOINED, events[0])])
    return replace(
        table,
        cells=patients.first().reset_index(drop=True),
        lines=table.lines[~record.duplicated()],
        notes=[*table.notes, Note.of(NoteKind.EVENTS_JOINED, events[0])],
    )


def _holds_pairs(column: Cells) -> bool:
    glance = (column.dropna() if column.hasnans else column).iloc[:200]
    if not is_text(column) or "/" not in "".join(glance.tolist()):
        return False
    pairs = glance[glance.str.contains(r"\d")].str.extract(_PAIR).astype(float)
    return bool((pairs[0] > pairs[1]).mean() >= 0.9)


def _split_pairs(table: Table) -> Table:
    """A blood pressure of 130/89. A cell that is no pair goes to both halves as it is."""
    for name in [str(name) for name, column in table.cells.items() if _holds_pairs(column)]:
        parts = (f"{name} (upper)", f"{name} (lower)")
        if not set(parts) & set(table.cells):
            cells, column = table.cells.copy(deep=False), table.cells[name]
            for half, part in enumerate(parts, start=1):
                numbers = column.str.replace(_PAIR, rf"\{half}", regex=True)
                cells.insert(list(cells).index(name) + half, part, numbers)
            note = Note.of(NoteKind.SPLIT, name, parts=quoted_list(parts))
            table = replace(
                table, cells=cells, notes=[*table.notes, note], parts={**table.parts, name: parts}
            )
    return table


def is_form_status(name: str, table: Table) -> bool:
    """REDCap ends each form with a column that says whether it is complete."""
    if not (name.endswith("_complete") or name.startswith("Complete?")):
        return False
    found = set(map(cell_text, table.cells[name].dropna().unique()))
    is_redcap = "2" in found or any(map(_CHECKBOX.fullmatch, table.cells.columns))
    return found <= {"Incomplete", "Unverified", "Complete"} or (is_redcap and found <= set("012"))


def _doubt_unanswered_forms(table: Table) -> Table:
    """REDCap writes 0 for a box that nobody looked at, as for one that was left unticked."""
    boxes: list[str] = []
    notes = []
    for name in table.cells.columns:
        if _CHECKBOX.fullmatch(name):
            boxes.append(name)
        elif boxes and is_form_status(name, table):
            form: pd.DataFrame = table.cells[[*boxes, name]]
            blank = form.isin([0, "0", "Unchecked", "Incomplete"]).all(axis=1).to_numpy()
            if blank.any():
                notes.append(Note.of(NoteKind.UNANSWERED_FORM, *boxes, lines=table.lines[blank]))
            boxes = []
    return replace(table, notes=[*table.notes, *notes])
