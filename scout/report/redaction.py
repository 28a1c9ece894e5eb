"""Make a cohort's notes safe to hand round."""

import re

from scout.cohorts.cohort import Cohort
from scout.cohorts.terms import FEWEST_PER_TERM, category_counts
from scout.words import quoted

_LINES = re.compile(r" \(lines? [^)]*\)")
_LINES_IN_A_CLAUSE = re.compile(r"on lines? \d+(?:(?:, | and )[\d,]*\d)*(?: more)?")


def shareable_notes(cohort: Cohort) -> list[str]:
    """Without line numbers, or any cell's text that could belong to one patient."""
    known = {quoted(name) for name in (*cohort.features, *cohort.extra, cohort.outcome.name)}
    for _, column in cohort.features.select_dtypes(exclude="number").items():
        known |= {quoted(v) for v, n in category_counts(column).items() if n >= FEWEST_PER_TERM}

    def redact(note: str) -> str:
        if " counted as ill, and " in note or note.startswith("Read the sheet"):
            return note
        note = _LINES_IN_A_CLAUSE.sub("on some lines", _LINES.sub("", note))
        return re.sub(r"“.*?”(?=[ ,.:)]|$)", lambda m: m[0] if m[0] in known else "“…”", note)

    return [redact(note) for note in cohort.notes]
