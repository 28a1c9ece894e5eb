"""Turn a table and the user's choices into a cohort, noting everything that was done."""

from contextlib import suppress

import numpy as np
import pandas as pd

from scout.arrays import Flags, Floats, Integers
from scout.cohorts.cohort import Caution, Cohort, CohortError
from scout.cohorts.reading import traps
from scout.cohorts.reading.choices import Choices
from scout.cohorts.reading.columns import Columns, Kind
from scout.cohorts.reading.dates import moments
from scout.cohorts.reading.gaps import suspect_codes
from scout.cohorts.reading.names import names_the_patient
from scout.cohorts.reading.outcome import read_outcome
from scout.cohorts.reading.table import Cells, Table
from scout.cohorts.terms import (
    FEWEST_PER_TERM,
    category_counts,
    check_term_count,
    rare_categories,
    terms_for,
)
from scout.words import count_of, on_lines, quoted, quoted_list

_NOT_FEATURES = {
    Kind.DATE: "it holds dates",
    Kind.IDENTIFIER: "it looks like an identifier",
    Kind.PERSONAL: "it looks like a name or a contact detail",
    Kind.ROW_INDEX: "it only numbers the rows",
    Kind.FREE_TEXT: "it looks like free text",
    Kind.EMPTY: "it is empty",
}


def build_cohort(table: Table, choices: Choices) -> Cohort:
    return _Builder(table, choices).build()


def find_identifier(columns: Columns) -> str | None:
    """The column that most likely tells one patient from another."""
    found = [name for name, kind in columns.kinds.items() if kind is Kind.IDENTIFIER]
    return next(filter(names_the_patient, found), found[0] if found else None)


class _Builder:
    def __init__(self, table: Table, choices: Choices) -> None:
        self._table, self._choices = table, choices
        self._outcome = table.find(choices.outcome, "outcome")
        self._columns = Columns(table, choices)
        self._order_by = choices.order_by and table.find(choices.order_by, "order_by")
        self._identifier = choices.identifier and table.find(choices.identifier, "identifier")
        self._notes = list(table.notes)
        self._flow = [("Rows read", len(table.lines))]
        # The table's rows that are still in use, in arrival order.
        self._rows: Integers = np.arange(len(table.lines))

    def build(self) -> Cohort:
        results = read_outcome(self._columns, self._outcome, self._choices, self._notes)
        self._leave_out_unclear(results)
        if self._order_by:
            self._put_in_order(self._order_by)
        identifier = self._identifier or find_identifier(self._columns)
        self._handle_repeats(identifier)
        ill = results[self._rows] == 1
        self._check_both_outcomes(ill)
        self._flow.append(("Patients used", len(self._rows)))

        features = self._features(ill)
        self._note(traps.sorted_by_outcome(ill))
        if identifier is None:
            self._note(traps.copied_rows(features, self._lines))
        outcome = pd.Series(ill.astype(np.int64), name=self._outcome)
        extra = self._extra(features)
        return Cohort(
            features,
            outcome,
            extra,
            self._notes,
            self._flow,
            identifier,
            date_order=self._choices.date_order,
            ordered_by=self._order_by or self._dates_in_order(),
        )

    def _dates_in_order(self) -> str | None:
        for name in (name for name, kind in self._columns.kinds.items() if kind is Kind.DATE):
            cells = self._in_use(self._columns.cells(name, []))
            with suppress(CohortError):  # dates that nothing uses need not be readable
                steps = np.diff(moments(name, cells, self._choices.date_order, "order_by"))
                if (steps >= 0).all() and steps.any():
                    return name
        return None

    @property
    def _lines(self) -> Integers:
        return self._table.lines if self._uses_every_row else self._table.lines[self._rows]

    @property
    def _uses_every_row(self) -> bool:
        return len(self._rows) == len(self._table.lines) and not self._order_by

    def _in_use(self, values: Cells) -> Cells:
        if self._uses_every_row:
            return values
        values = values.iloc[self._rows].reset_index(drop=True)
        is_category = isinstance(values.dtype, pd.CategoricalDtype)
        return values.cat.remove_unused_categories() if is_category else values

    def _note(self, note: str | None) -> None:
        if note:
            self._notes.append(note)

    def _leave_out_unclear(self, results: Floats) -> None:
        unclear = np.isnan(results)
        if unclear.all():
            raise CohortError(
                f"No patient has a clear result in {quoted(self._outcome)}. Choose the column that "
                "holds the test's result.",
                "outcome",
            )
        if unclear.any():
            self._note(
                Caution(
                    f"Left out {count_of(int(unclear.sum()), 'patient')} with a blank or "
                    f"inconclusive result ({on_lines(self._lines[unclear])}). Patients who were "
                    "tested may not resemble those who were not, so the rest may not be "
                    "representative."
                )
            )
            self._flow.append(("Left out: no clear result", int(unclear.sum())))
            self._rows = self._rows[~unclear]

    def _put_in_order(self, name: str) -> None:
        if name == self._outcome:
            raise CohortError("The outcome cannot set the arrival order.", "order_by")
        if self._columns.holds_numbers(name):
            when = self._columns.as_numbers(name).values.to_numpy()[self._rows]
        else:
            cells = self._columns.cells(name, []).iloc[self._rows]
            when = moments(name, cells, self._choices.date_order, "order_by")
        self._note(f"Patients arrive in the order of {quoted(name)}. Ties keep the file's order.")
        if undated := int(np.isnan(when).sum()):
            self._note(Caution(f"Put {count_of(undated, 'patient')} with no {quoted(name)} last."))
        self._rows = self._rows[np.argsort(when, kind="stable")]

    def _handle_repeats(self, identifier: str | None) -> None:
        if identifier is None:
            if self._choices.first_row_only:
                raise CohortError(
                    "To keep each patient's first row, say which column identifies the patient.",
                    "identifier",
                )
            return
        labels = self._in_use(self._columns.cells(identifier, []))
        repeats = (labels.duplicated() & labels.notna()).to_numpy()
        if repeats.any() and self._choices.first_row_only:
            count = int(repeats.sum())
            self._note(f"Left out {count_of(count, 'later row')} of patients already seen.")
            self._flow.append(("Left out: a patient's later rows", count))
            self._rows = self._rows[~repeats]
        elif repeats.any():
            self._note(traps.repeated_patients(identifier, repeats, self._lines))

    def _check_both_outcomes(self, ill: Flags) -> None:
        if ill.all() or not ill.any():
            raise CohortError(
                f"Every patient has the same outcome: by {quoted(self._outcome)}, all are "
                f"{'ill' if ill.any() else 'well'}. The cohort needs both ill and well patients. "
                "Check the outcome column, and which result means ill.",
                "outcome" if self._choices.cutoff is None else "cutoff",
            )

    def _features(self, ill: Flags) -> pd.DataFrame:
        choices, find = self._choices, self._table.find
        asked = {find(name, "include") for name in choices.include}
        asked |= {find(name, "features") for name in choices.features or ()}
        if self._outcome in asked:
            raise CohortError("The outcome cannot be one of its own features.", "features")
        excluded = {find(name, "exclude") for name in choices.exclude} | {self._outcome}
        features: dict[str, Cells] = {}
        terms: dict[str, int] = {}
        for name, kind in self._columns.kinds.items():
            if name in excluded:
                continue
            if name not in asked:
                if choices.features is not None or name in (self._order_by, self._identifier):
                    continue
                if kind in _NOT_FEATURES:
                    self._note(f"{quoted(name)} is not a feature, because {_NOT_FEATURES[kind]}.")
                    continue
            values = self._feature(name, ill, was_asked_for=name in asked)
            if values is not None:
                features[name] = values
                terms[name] = len(terms_for(name, values).terms)
                check_term_count(terms)
        if not features:
            raise CohortError(
                "No column is left to predict from. Choose at least one feature that varies and is "
                "known before the test, such as age or a symptom.",
                "features",
            )
        return pd.DataFrame(features, copy=False)

    def _feature(self, name: str, ill: Flags, *, was_asked_for: bool) -> "Cells | None":
        reading = self._columns.as_feature(name)
        values = self._in_use(reading.values)
        known = values.dropna() if values.hasnans else values
        gaps = len(values) - len(known)
        # A tick box, blank when unticked, has one value and still tells patients apart.
        if known.empty or ((known == known.iloc[0]).all() and gaps < FEWEST_PER_TERM):
            self._note(f"{quoted(name)} is not a feature, because it is the same for everyone.")
            return None
        how = traps.giveaway(values, ill)
        if how and not was_asked_for:
            self._note(
                Caution(
                    f"{quoted(name)} was left out, because it gives the outcome away: {how}. If it "
                    "really is known before the test, put it back."
                )
            )
            return None
        self._notes += reading.notes
        if how:
            self._note(
                Caution(f"{quoted(name)} is kept as asked, but may give the outcome away: {how}.")
            )
        else:
            self._note(traps.near_giveaway(name, values, ill))
        self._describe(name, values, gaps)
        return values

    def _describe(self, name: str, values: Cells, gaps: int) -> None:
        is_category = isinstance(values.dtype, pd.CategoricalDtype)
        if not is_category:
            self._notes += suspect_codes(name, values.to_numpy(), self._lines)
        elif rare := rare_categories(category_counts(values)):
            self._note(
                f"In {quoted(name)}, the model treats the rare values {quoted_list(sorted(rare))} "
                "as one."
            )
        if gaps:
            learns = gaps >= FEWEST_PER_TERM
            filling = "a typical value" if is_category else "the median"
            self._note(
                f"{quoted(name)} is missing for {count_of(gaps, 'patient')}. Nobody was dropped: "
                f"the model uses {filling}{', and learns from the gap itself' if learns else ''}."
            )

    def _extra(self, features: pd.DataFrame) -> pd.DataFrame:
        extra = {
            name: self._in_use(self._for_subgroups(name))
            for name in self._columns.kinds
            if name != self._outcome and name not in features
        }
        line = "line"
        while line in self._table.cells:
            line += "_"
        return pd.DataFrame(extra | {line: pd.Series(self._lines)}, copy=False)

    def _for_subgroups(self, name: str) -> Cells:
        """Numbers and categories are read as such. Identifiers stay exactly as they were typed."""
        if name != self._identifier and self._columns.kinds[name] in (Kind.NUMBER, Kind.CATEGORY):
            try:
                return self._columns.as_feature(name).values
            except CohortError:
                pass
        return self._table.cells[name]
