"""Turn a table and the user's choices into a cohort, noting everything that was done."""

from contextlib import suppress

import numpy as np
import pandas as pd

from scout.arrays import Flags, Floats, Integers
from scout.cohorts.cohort import PERCENTAGES, Cohort, CohortError
from scout.cohorts.notes import Note, NoteKind, arranged
from scout.cohorts.reading import names, traps
from scout.cohorts.reading.choices import Choices
from scout.cohorts.reading.columns import Columns, Kind, Reading
from scout.cohorts.reading.dates import moments
from scout.cohorts.reading.features import FeatureChooser, at_rows
from scout.cohorts.reading.kinds import MOST_VISITS, are_full_names
from scout.cohorts.reading.outcome import ANOTHER_RESULT, read_outcome
from scout.cohorts.reading.table import Table
from scout.words import quoted


def build_cohort(table: Table, choices: Choices) -> Cohort:
    return _Builder(table, choices).build()


def find_identifier(columns: Columns) -> str | None:
    """The column that most likely tells one patient from another."""
    found = [name for name, kind in columns.kinds.items() if kind is Kind.IDENTIFIER]
    # Two patients may share a name, so names serve only where so many recur that visits must.
    recurring_names = [
        name
        for name, kind in columns.kinds.items()
        if kind is Kind.PERSONAL
        and are_full_names(columns.sample(name))
        and 1.25 < len(columns.table.lines) / columns.table.cells[name].nunique() < MOST_VISITS
    ]
    return next(iter([*filter(names.names_the_patient, found), *found, *recurring_names]), None)


class _Builder:
    def __init__(self, table: Table, choices: Choices) -> None:
        self._table, self._choices = table, choices
        self._outcome = table.find(choices.outcome, "outcome")
        self._columns = Columns(table, choices)
        self._order_by = choices.order_by and table.find(choices.order_by, "order_by")
        self._identifier = choices.identifier and table.find(choices.identifier, "identifier")
        self._notes = list(table.notes)
        self._flow = [("Rows read", len(table.lines))]
        # The table's rows that are still in use, in arrival order, and those without a result.
        self._rows: Integers = np.arange(len(table.lines))
        self._unlabelled: Integers = self._rows[:0]

    def build(self) -> Cohort:
        results = read_outcome(self._columns, self._outcome, self._choices, self._notes)
        chooser = FeatureChooser(self._columns, self._choices, self._outcome)
        self._leave_out_unclear(results)
        if self._order_by:
            self._put_in_order(self._order_by)
        identifier = self._identifier or find_identifier(self._columns)
        self._handle_repeats(identifier)
        ill = results[self._rows] == 1
        self._check_both_outcomes(ill)
        self._flow.append(("Patients used", len(self._rows)))

        chosen = chooser.choose(self._rows, ill, identifier)
        features, unlabelled = self._frames(chosen)
        extra, unlabelled_extra = self._frames(self._other_columns(chosen))
        ordered_by = self._order_by or self._dates_in_order()
        self._note(traps.sorted_by_outcome(ill))
        if identifier is None:
            self._note(traps.copied_rows(features, self._table.lines[self._rows]))
        return Cohort(
            features,
            pd.Series(ill.astype(np.int64), name=self._outcome),
            extra,
            list(arranged([*self._notes, *chooser.notes])),
            self._flow,
            identifier,
            date_order=self._choices.date_order,
            ordered_by=ordered_by,
            unlabelled=unlabelled,
            unlabelled_extra=unlabelled_extra,
        )

    def _note(self, note: Note | None) -> None:
        if note:
            self._notes.append(note)

    def _leave_out(self, why: str, left_out: Flags, note: Note) -> None:
        self._note(note)
        self._flow.append((f"Left out: {why}", int(left_out.sum())))
        self._rows = self._rows[~left_out]

    def _leave_out_unclear(self, results: Floats) -> None:
        unclear, other = np.isnan(results), results == ANOTHER_RESULT
        if unclear.all():
            raise CohortError(
                f"No patient has a clear result in {quoted(self._outcome)}. Choose the column that "
                "holds the test's result.",
                "outcome",
            )
        if unclear.any():
            self._unlabelled = self._rows[unclear]
            note = Note.of(NoteKind.NO_RESULT, self._outcome, lines=self._table.lines[unclear])
            self._leave_out("no clear result", unclear, note)
        if other.any():
            values = self._table.on_lines(self._table.cells[self._outcome], other)
            note = Note.of(NoteKind.OTHER_RESULT, self._outcome, values=values)
            self._leave_out("another result", other[self._rows], note)

    def _when(self, name: str) -> Floats:
        if self._columns.holds_numbers(name):
            return self._columns.as_numbers(name).values.to_numpy()[self._rows]
        cells = at_rows(self._columns.cells(name), self._rows)
        return moments(name, cells, self._choices.date_order, "order_by")

    def _dates_in_order(self) -> str | None:
        """The column of dates that the file follows. One that it runs against gets a caution."""
        backwards = None
        for name, kind in self._columns.kinds.items():
            if kind is Kind.DATE and not names.names_a_birth(name):
                with suppress(CohortError):  # dates that nothing uses need not be readable
                    when = self._when(name)
                    if (np.diff(when) >= 0).all() and np.ptp(when):
                        return name
                    steps = np.diff(when[~np.isnan(when)])
                    if (steps < 0).sum() >= max(3, 20 * (steps > 0).sum()):
                        backwards = backwards or Note.of(NoteKind.NEWEST_FIRST, name)
        self._note(backwards)
        return None

    def _put_in_order(self, name: str) -> None:
        if name == self._outcome:
            raise CohortError("The outcome cannot set the arrival order.", "order_by")
        when = self._when(name)
        self._note(Note.of(NoteKind.ORDER, name))
        if undated := int(np.isnan(when).sum()):
            self._note(Note.of(NoteKind.UNDATED, name, count=undated))
        self._rows = self._rows[np.argsort(when, kind="stable")]

    def _handle_repeats(self, identifier: str | None) -> None:
        if identifier is None:
            if self._choices.first_row_only:
                raise CohortError(
                    "To keep each patient's first row, say which column identifies the patient.",
                    "identifier",
                )
            return
        labels = at_rows(self._columns.cells(identifier), np.append(self._rows, self._unlabelled))
        seen_before = (labels.duplicated() & labels.notna()).to_numpy()
        repeats, untested_repeats = np.split(seen_before, [len(self._rows)])
        lines = self._table.lines[self._rows[repeats]]
        if self._choices.first_row_only:
            self._unlabelled = self._unlabelled[~untested_repeats]
        if repeats.any() and self._choices.first_row_only:
            note = Note.of(NoteKind.LATER_ROWS, lines=lines)
            self._leave_out("a patient's later rows", repeats, note)
        elif repeats.any():
            self._note(Note.of(NoteKind.REPEATED_PATIENTS, identifier, lines=lines))

    def _check_both_outcomes(self, ill: Flags) -> None:
        if ill.all() or not ill.any():
            raise CohortError(
                f"Every patient has the same outcome: by {quoted(self._outcome)}, all are "
                f"{'ill' if ill.any() else 'well'}. The cohort needs both ill and well patients. "
                "Check the outcome column, and which result means ill.",
                "outcome" if self._choices.cutoff is None else "cutoff",
            )

    def _other_columns(self, features: dict[str, Reading]) -> dict[str, Reading]:
        others = (n for n in self._table.cells.columns if n != self._outcome and n not in features)
        line = "line"
        while line in self._table.cells:
            line += "_"
        lines = Reading(pd.Series(self._table.lines))
        return {name: self._for_subgroups(name) for name in others} | {line: lines}

    def _for_subgroups(self, name: str) -> Reading:
        """Numbers and categories are read as such. Identifiers stay exactly as they were typed."""
        if name != self._identifier and self._columns.kind(name) in (Kind.NUMBER, Kind.CATEGORY):
            with suppress(CohortError):
                return self._columns.as_feature(name)
        return Reading(self._table.cells[name])

    def _frames(self, readings: dict[str, Reading]) -> tuple[pd.DataFrame, pd.DataFrame]:
        """These columns for the patients with a result, and for those without."""
        labelled, unlabelled = {}, {}
        for name, reading in readings.items():
            labelled[name] = at_rows(reading.values, self._rows)
            unlabelled[name] = at_rows(reading.values, self._unlabelled)
        frames = pd.DataFrame(labelled, copy=False), pd.DataFrame(unlabelled, copy=False)
        if percentages := [name for name, reading in readings.items() if reading.is_percentage]:
            frames[0].attrs[PERCENTAGES] = percentages
        return frames
