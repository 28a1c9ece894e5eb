"""A user's file and their choices about it. It lives in one tab's memory, and nowhere else."""

import itertools
from dataclasses import asdict, dataclass, field
from typing import Any

import streamlit as st

from scout.cohorts.cohort import Cohort, CohortError
from scout.cohorts.head_start import about_the_earlier_file, head_start
from scout.cohorts.origin import Origin
from scout.cohorts.reading.binary import Sheets
from scout.cohorts.reading.build import build_cohort
from scout.cohorts.reading.choices import Choices
from scout.cohorts.reading.sources import open_sheets, pick_sheet
from scout.cohorts.reading.table import Table
from scout.dashboard.answers import forget_answers
from scout.dashboard.memory import forget_results, remembered
from scout.dashboard.privacy import drop_uploaded_copies

_numbers = itertools.count()


@dataclass(eq=False)
class Upload:
    name: str
    data: bytes
    number: int = field(default_factory=lambda: next(_numbers))
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    choices: Choices = field(default_factory=Choices)
    risk_score: str | None = None
    earlier: "Upload | None" = None

    @property
    def table_key(self) -> tuple[Any, ...]:
        return self.number, self.encoding, self.separator, self.sheet

    @property
    def key(self) -> tuple[Any, ...]:
        return *self.table_key, self.choices, self.risk_score, self.earlier and self.earlier.number

    def widget(self, name: str) -> str:
        """A key for a widget about this table. Another table starts with fresh widgets."""
        return f"upload:{self.table_key}:{name}"

    def sheets(self) -> Sheets:
        return self._opened("sheets", self)

    def _opened(self, slot: str, file: "Upload") -> Sheets:
        """This file or the earlier one, read with this file's encoding and separator."""
        return remembered(
            slot,
            (file.number, self.encoding, self.separator),
            lambda: open_sheets(file.data, encoding=self.encoding, separator=self.separator),
        )

    def table(self) -> Table:
        return pick_sheet(self.sheets(), self.sheet)

    def load(self) -> tuple[Cohort, Origin]:
        if not self.choices.outcome:
            raise CohortError("Choose the column that holds the test's result.", "outcome")
        return remembered("cohort", self.key, self._build)

    def _build(self) -> tuple[Cohort, Origin]:
        options = asdict(self.choices)
        options |= {"sheet": self.sheet, "separator": self.separator, "encoding": self.encoding}
        options |= {"risk_score": self.risk_score, "earlier": self.earlier and self.earlier.name}
        cohort = head_start(
            build_cohort(self.table(), self.choices),
            earlier=self._earlier_cohort(),
            risk_score=self.risk_score,
        )
        return cohort, Origin.of_file(self.name, self.data, options, cohort)

    def _earlier_cohort(self) -> Cohort | None:
        if self.earlier is None:
            return None
        with about_the_earlier_file():
            sheets = self._opened("earlier sheets", self.earlier)
            return build_cohort(pick_sheet(sheets, self.sheet, self.choices.outcome), self.choices)


def current_upload() -> Upload | None:
    upload: Upload | None = st.session_state.get("upload")
    return upload


def forget_earlier(upload: Upload) -> None:
    upload.earlier = None
    forget_results()


def forget_upload() -> None:
    for key in [key for key in st.session_state if str(key).startswith("upload")]:
        del st.session_state[key]
    st.session_state.pop("scenario", None)
    forget_answers("upload")
    forget_results()
    drop_uploaded_copies()
