"""The habits of clinical records that hide a number, with one small rule for each.

A rule takes a column's name and its distinct texts. If the habit is there, it returns the texts
rewritten as plain numbers, and a detail for the note.
"""

import re
from collections.abc import Callable

import pandas as pd

from scout.cohorts.notes import NoteKind
from scout.cohorts.reading import names
from scout.cohorts.reading.table import Cells

Rewritten = tuple[Cells, str] | None

_NUMBER = r"[<>≤≥]?=? ?\d+(?:[.,]\d+)?"
_FLAG = r"(?:HH?|LL?|[Hh]igh|HIGH|[Ll]ow|LOW|[Hh]i|[Ll]o|CH|CL)"
_MARK = rf"[(\[](?:{_FLAG}|[ANhl*!])[)\]]|[*!↑↓]+"
_FLAG_AFTER = rf"^(.*\d) ?(?:{_FLAG}\*?|{_MARK})$|^(.*\d.*?) (?:{_FLAG}\*?|{_MARK}|N)$"
_FLAG_BEFORE = rf"^(?:{_FLAG} |(?:{_MARK}) ?)({_NUMBER})$"
_TITRE = r"^([<>≤≥]?=?) ?1 ?[:/] ?([1-9]\d*)$"
_UNDETECTED = (
    r"(?:target )?not?[ -]detect(?:ed|able)|undetect(?:ed|able)|tnd|neg(?:ative)?|non[ -]?reactive|"
    r"no growth|below (?:the )?(?:limit|detection).*|< ?l?lo[dq]|bdl|undetermined"
)
_DAYS_IN = {"years": 365.25, "months": 365.25 / 12, "weeks": 7.0, "days": 1.0, "hours": 1 / 24}
_SPAN = r"(\d+(?:[.,]\d+)?) ?(y(?:ears?|rs?|o)?|m(?:onths?|os?|ths?)?|w(?:eeks?|ks?)?|d(?:ays?)?|h(?:ours?|rs?))"  # noqa: E501
_UNIT_BY_INITIAL = {unit[0]: unit for unit in _DAYS_IN}


def _flags(name: str, texts: Cells) -> Rewritten:
    """12.0 H. One ending on every value is a unit instead, such as L for litres."""
    bare = texts.str.replace(_FLAG_AFTER, r"\1\2", regex=True)
    bare = bare.str.replace(_FLAG_BEFORE, r"\1", regex=True)
    is_unit = texts.str.endswith("L").all() or texts.str.endswith("H").all()
    return None if is_unit else (bare, "")


def _durations(name: str, texts: Cells) -> Rewritten:
    """7 months among ages in years, or 2 weeks among days."""
    lower = texts.str.lower()
    is_span = lower.str.fullmatch(rf"(?:{_SPAN}[ ,]*)+(?:old)?")
    spans = [re.findall(_SPAN, text) for text in lower[is_span]]
    used = {_UNIT_BY_INITIAL[unit[0]] for span in spans for _, unit in span}
    has_bare = texts.str.fullmatch(_NUMBER).any()
    if not used or (len(used) == 1 and not has_bare):
        return None
    shortest = None if has_bare else min(used, key=_DAYS_IN.__getitem__)
    if (unit := names.unit_of_time(name) or shortest) is None:
        return None
    days = [
        sum(float(n.replace(",", ".")) * _DAYS_IN[_UNIT_BY_INITIAL[u[0]]] for n, u in span)
        for span in spans
    ]
    numbers = pd.Series([f"{n / _DAYS_IN[unit]:.4f}" for n in days], texts.index[is_span])
    return texts.mask(is_span, numbers), unit


def are_titres(texts: Cells) -> bool:
    with_digits = texts[texts.str.contains(r"\d")]
    return bool(len(with_digits) and with_digits.str.match(_TITRE).mean() >= 0.9)


def _titres(name: str, texts: Cells) -> Rewritten:
    """1:160."""
    return (texts.str.replace(_TITRE, r"\1\2", regex=True), "") if are_titres(texts) else None


def _undetected(name: str, texts: Cells) -> Rewritten:
    """Not detected, among amounts. A PCR that finds nothing has run through all its cycles."""
    is_absent = texts.str.lower().str.fullmatch(_UNDETECTED)
    if not is_absent.any() or texts.str.match(_NUMBER).sum() < 3:
        return None
    number = "45" if names.names_pcr_cycles(name) else "0"
    return texts.mask(is_absent, number), number


HABITS: dict[NoteKind, Callable[[str, Cells], Rewritten]] = {
    NoteKind.FLAGS: _flags,
    NoteKind.DURATIONS: _durations,
    NoteKind.TITRES: _titres,
    NoteKind.UNDETECTED: _undetected,
}
