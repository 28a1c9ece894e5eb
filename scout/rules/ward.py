"""Apply a rule to a ward's own file, and draw the patients to audit."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from scout.arrays import Flags
from scout.cohorts.cohort import Caution
from scout.cohorts.reading.choices import Choices
from scout.cohorts.reading.columns import Columns
from scout.cohorts.reading.table import Cells, Table
from scout.rules.fields import NumberField, as_texts
from scout.rules.items import ExistingScore
from scout.rules.rule import Rule, Screened, screen
from scout.settings import Setting
from scout.streams import stream

AUDIT = Setting(
    "audit",
    1.0,
    "Share of the skipped who are tested anyway",
    "These audits are drawn at random, and show whom the rule misses. At 100% the pilot is silent: "
    "everyone is still tested.",
    0.01,
    1.0,
    is_share=True,
)
TEST, SKIP, AUDITED = "test", "skip", "audit"
ACTION = "Rule: action"


@dataclass(frozen=True, eq=False)
class WardFile:
    """New patients, as the ward keeps them. They need have no results."""

    columns: Columns
    screened: Screened
    identifier: str | None
    notes: list[str]

    @classmethod
    def of(cls, rule: Rule, table: Table, choices: Choices) -> "WardFile":
        columns = Columns(table, choices)
        notes: list[str] = [*table.notes]
        values = {}
        for field in rule.fields:
            if (name := table.called(field.name)) is None:
                continue
            cells = columns.cells(name)
            if isinstance(field, NumberField) and not field.is_yes_or_no:
                cells = _numbers(columns, name, cells, notes)
            elif not cells.isna().all():
                cells = columns.as_categories(name).values
            values[field.name] = cells
        screened = screen(rule, pd.DataFrame(values, index=range(len(table.lines))))
        identifier = table.called(rule.identifier)
        if choices.identifier:
            identifier = table.find(choices.identifier, "identifier")
        return cls(columns, screened, identifier, [*map(Caution, screened.problems), *notes])

    @property
    def identifiers(self) -> "Cells | None":
        cells = self.columns.table.cells
        return None if self.identifier is None else as_texts(cells[self.identifier])


def _numbers(columns: Columns, name: str, cells: Cells, notes: list[str]) -> Cells:
    """What cannot be read is out of range, so that it is tested and not scored as a gap."""
    reading = columns.as_numbers(name)
    notes += [note for note in reading.notes if not isinstance(note, Caution)]
    is_text = pd.to_numeric(cells, errors="coerce").isna() & cells.notna()
    is_text &= ~cells.isin(columns.declared_missing(name))
    return reading.values.mask(reading.values.isna() & is_text, np.inf)


def drawn_for_audit(identifiers: "Cells | None", patients: int, audit: float, seed: int) -> Flags:
    """Each draw depends only on the seed and on who the patient is, so a file can grow.

    Without an identifier it depends on the row's position.
    """
    salt = stream(seed, "audit").bytes(16)
    names = pd.Series([""] * patients) if identifiers is None else identifiers.fillna("")
    visits = names.groupby(names).cumcount()
    digests = b"".join(
        hashlib.blake2b(f"{visit}:{name}".encode(), key=salt, digest_size=4).digest()
        for name, visit in zip(names.tolist(), visits.tolist(), strict=True)
    )
    return np.frombuffer(digests, dtype="<u4") < audit * 2**32


def worklist(rule: Rule, ward: WardFile, audit: float, seed: int) -> pd.DataFrame:
    """What to do with each patient, and why, before the ward's own columns."""
    screened, cells = ward.screened, ward.columns.table.cells
    drawn = drawn_for_audit(ward.identifiers, len(cells), AUDIT.checked(audit), seed)
    own = {
        ACTION: np.select([screened.test, drawn], [TEST, AUDITED], SKIP),
        "Rule: why": screened.reason,
        "Rule: score": sign_of(rule) * screened.total,
    }
    theirs = cells.drop(columns=list(own), errors="ignore").reset_index(drop=True)
    if ward.identifier in theirs:  # or a workbook's patient 1001 would become 1001.0
        theirs[ward.identifier] = ward.identifiers
    return pd.concat([pd.DataFrame(own), theirs], axis=1)


def sign_of(rule: Rule) -> int:
    """Turns a total back into the score that the user knows."""
    return next((item.sign for item in rule.items if isinstance(item, ExistingScore)), 1)
