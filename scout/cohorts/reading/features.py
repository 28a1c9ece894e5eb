"""Decide which columns are features, and say what is doubtful about each."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from scout.arrays import Flags, Integers
from scout.cohorts.cohort import CohortError
from scout.cohorts.notes import Note, NoteKind
from scout.cohorts.reading import names, traps
from scout.cohorts.reading.choices import Choices
from scout.cohorts.reading.columns import Columns, Kind, Reading
from scout.cohorts.reading.doubts import doubts_about
from scout.cohorts.reading.table import Cells, Table
from scout.cohorts.terms import (
    FEWEST_PER_TERM,
    MOST_TERMS,
    MOST_VALUES_TO_LIST,
    category_counts,
    check_term_count,
    rare_categories,
    terms_for,
)

_NOT_FEATURES = {
    Kind.DATE: "it holds dates",
    Kind.IDENTIFIER: "it looks like an identifier",
    Kind.PERSONAL: "it looks like a name or a contact detail",
    Kind.ROW_INDEX: "it only numbers the rows",
    Kind.FREE_TEXT: "it looks like free text",
    Kind.BOOKKEEPING: "it describes the record rather than the patient",
    Kind.EMPTY: "it is empty",
}


def at_rows(values: Cells, rows: Integers) -> Cells:
    """The values of these rows, with just the categories that occur among them."""
    if len(rows) == len(values) and (rows[1:] > rows[:-1]).all():
        return values
    values = values.iloc[rows].reset_index(drop=True)
    is_category = isinstance(values.dtype, pd.CategoricalDtype)
    return values.cat.remove_unused_categories() if is_category else values


def _found(table: Table, given: Collection[str], option: str) -> set[str]:
    """A column that was split stands for its parts."""
    found = (table.find(name, option) for name in given)
    return {part for name in found for part in table.parts.get(name, [name])}


class FeatureChooser:
    """Chooses by the patients who have a result, and keeps the notes on what it chose."""

    def __init__(self, columns: Columns, choices: Choices, outcome: str) -> None:
        table = columns.table
        self._columns, self._outcome = columns, outcome
        self.notes: list[Note] = []
        self._asked = _found(table, choices.include, "include")
        self._asked |= _found(table, choices.features or (), "features")
        if outcome in self._asked:
            raise CohortError("The outcome cannot be one of its own features.", "features")
        roles = {"order_by": choices.order_by, "identifier": choices.identifier}
        taken = {table.find(name, role) for role, name in roles.items() if name}
        excluded = _found(table, choices.exclude, "exclude") | {outcome, *table.parts}
        self._candidates = [
            name
            for name in table.cells.columns
            if name not in excluded
            and (name in self._asked or (choices.features is None and name not in taken))
        ]
        self._refuse_far_too_many()

    def _refuse_far_too_many(self) -> None:
        """Before the slow work of reading every column of a very wide table."""
        columns, usable = self._columns, 0
        for name in self._candidates if len(self._candidates) > 2 * MOST_TERMS else ():
            usable += columns.kind(name) not in _NOT_FEATURES and columns.sample(name).nunique() > 1
            if usable > MOST_TERMS:
                raise CohortError(
                    f"The table has {columns.table.cells.shape[1]:,} columns, and too many of them "
                    f"would be features: the limit is {MOST_TERMS}. Choose the features, or save a "
                    "copy with only the columns that you need.",
                    "features",
                )

    def choose(self, rows: Integers, ill: Flags, identifier: str | None) -> dict[str, Reading]:
        """Each feature, read for every row of the table."""
        self._rows, self._ill, self._identifier = rows, ill, identifier
        self._lines, table_notes = self._columns.table.lines[rows], self._columns.table.notes
        unsaved = {c for n in table_notes if n.kind is NoteKind.UNSAVED_FORMULAS for c in n.columns}
        features, terms = {}, {}
        for name in self._candidates:
            kind = self._columns.kind(name)
            if kind in _NOT_FEATURES and name not in self._asked:
                if name not in unsaved:
                    self._note(NoteKind.NOT_A_FEATURE, name, why=_NOT_FEATURES[kind])
                continue
            reading = self._columns.as_feature(name)
            values = at_rows(reading.values, rows)
            if self._is_usable(name, values):
                self._describe(name, values, reading)
                features[name], terms[name] = reading, len(terms_for(name, values).terms)
        check_term_count(terms)
        if not features:
            events = "".join(f" {n}" for n in table_notes if n.kind is NoteKind.EVENTS_NOT_JOINED)
            raise CohortError(
                "No column is left to predict from. Choose at least one feature that varies and is "
                f"known before the test, such as age or a symptom.{events}",
                "features",
            )
        return features

    def _note(self, kind: NoteKind, name: str, **facts: object) -> None:
        self.notes.append(Note.of(kind, name, **facts))

    def _is_usable(self, name: str, values: Cells) -> bool:
        known = values.dropna() if values.hasnans else values
        gaps = len(values) - len(known)
        # A tick box, blank when unticked, has one value and still tells patients apart.
        if known.empty or ((known == known.iloc[0]).all() and gaps < FEWEST_PER_TERM):
            self._note(NoteKind.NOT_A_FEATURE, name, why="it is the same for everyone")
            return False
        is_asked_for = name in self._asked
        if how := traps.giveaway(values, self._ill):
            self._note(NoteKind.GIVEAWAY_KEPT if is_asked_for else NoteKind.GIVEAWAY, name, how=how)
            return is_asked_for
        if kind := traps.near_giveaway(values, self._ill):
            self._note(kind, name)
        elif not is_asked_for and names.may_follow_the_test(name, self._outcome):
            self._note(NoteKind.NAMED_LIKE_A_RESULT, name)
        return True

    def _describe(self, name: str, values: Cells, reading: Reading) -> None:
        self.notes += reading.notes
        is_category = isinstance(values.dtype, pd.CategoricalDtype)
        counts = category_counts(values) if is_category else {}
        if name == self._identifier or self._columns.kind(name) in (Kind.IDENTIFIER, Kind.PERSONAL):
            self._note(NoteKind.IDENTIFIER_AS_FEATURE, name)
        elif len(counts) > MOST_VALUES_TO_LIST:
            self._note(NoteKind.MANY_VALUES, name, distinct=len(counts))
        if rare := rare_categories(counts):
            cells = values.set_axis(self._lines)
            self._note(NoteKind.RARE_VALUES, name, values=cells[cells.isin(rare)].sort_values())
        if not is_category:
            # What was read as undetected is no code for a gap.
            numbers = values.to_numpy()
            for note in (note for note in reading.notes if note.kind is NoteKind.UNDETECTED):
                numbers = np.where(np.isin(self._lines, note.lines), np.nan, numbers)
            self.notes += doubts_about(name, numbers, self._lines)
        if gaps := int(values.isna().sum()):
            how = "a typical value" if is_category else "the median"
            how += ", and learns from the gap itself" if gaps >= FEWEST_PER_TERM else ""
            self._note(NoteKind.GAPS, name, count=gaps, how=how)
