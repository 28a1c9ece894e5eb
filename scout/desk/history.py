"""Where each patient stands, worked out from a desk's entries."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from scout.arrays import Flags
from scout.desk.entries import (
    AWAITED,
    ILL,
    TESTED_ANYWAY,
    WELL,
    Amended,
    Decided,
    Entry,
    Opening,
    Remarked,
    Resulted,
    Row,
    RuleTerms,
)
from scout.pilots.decisions import AUDITED
from scout.rules.rule import Rule
from scout.rules.scoring import TEST
from scout.rules.stored import read_rule


class History:
    def __init__(self, opening: Opening) -> None:
        self.opening = opening
        self.entries: list[Entry] = [opening]
        self.decided: list[Decided] = []
        self.numbers: dict[str, int] = {}
        # By patient, oldest first.
        self.results: dict[int, list[Resulted]] = {}
        self.amended: defaultdict[int, list[Row]] = defaultdict(list)
        self.remarks: defaultdict[int, list[str]] = defaultdict(list)
        # For each result that replaced another: the patient, and how many had been decided by then.
        self.corrections: list[tuple[int, int]] = []

    def add(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self.entries.append(entry)
            if isinstance(entry, Decided):
                self.numbers[entry.key] = len(self.decided)
                self.decided.append(entry)
            elif isinstance(entry, Resulted):
                if entry.patient in self.results:
                    self.corrections.append((entry.patient, len(self.decided)))
                self.results.setdefault(entry.patient, []).append(entry)
            elif isinstance(entry, Amended):
                self.amended[entry.patient].append(entry.values)
            elif isinstance(entry, Remarked):
                self.remarks[entry.patient].append(entry.event)

    @cached_property
    def rule(self) -> Rule | None:
        terms = self.opening.terms
        return read_rule(terms.saved.encode()) if isinstance(terms, RuleTerms) else None

    @property
    def is_silent(self) -> bool:
        terms = self.opening.terms
        return terms.audit == 1 if isinstance(terms, RuleTerms) else terms.is_silent

    def result(self, patient: int) -> str | None:
        """The last word, if there has been any."""
        return self.results[patient][-1].result if patient in self.results else None

    def outcome(self, patient: int) -> float | None:
        result = self.result(patient)
        return 1.0 if result == ILL else 0.0 if result == WELL else None

    def was_sent(self, patient: int) -> bool:
        """For a test, by the desk. In a silent trial everyone is, whatever the policy ordered."""
        return self.decided[patient].action in (TEST, AUDITED)

    def is_out(self, patient: int) -> bool:
        is_tested = self.was_sent(patient) or TESTED_ANYWAY in self.remarks.get(patient, ())
        return is_tested and self.result(patient) in (None, AWAITED)

    def name(self, patient: int) -> str:
        return ", ".join(self.decided[patient].typed)

    def flags(self, values: Iterable[object]) -> Flags:
        return np.fromiter(values, bool, len(self.decided))
