"""Read a column as categories, joining different spellings of the same one."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from scout.cohorts.notes import Note, NoteKind
from scout.cohorts.reading.table import Cells, cell_text, fold, is_text

_STRAY_PUNCTUATION = " ,;:`"
_SYNONYMS = (
    dict.fromkeys(("yes", "y", "true", "1"), "yes")
    | dict.fromkeys(("no", "n", "false", "0"), "no"),
    {"male": "male", "m": "male", "female": "female", "f": "female"},
)


def as_categories(name: str, cells: Cells, notes: list[Note]) -> Cells:
    codes, distinct = pd.factorize(cells)
    texts = list(distinct) if is_text(cells) else [cell_text(value) for value in distinct]
    counts = np.bincount(codes[codes >= 0], minlength=len(texts))
    keys = [fold(text).strip(_STRAY_PUNCTUATION).rstrip(". ") or text for text in texts]
    for synonyms in _SYNONYMS:
        if set(keys) <= set(synonyms):
            keys = [synonyms[key] for key in keys]
    # In genotypes such as AA, Aa and aa, case is the whole meaning.
    if len(set(keys)) == 1 and len(keys[0]) == 2 and keys[0][0] == keys[0][1]:
        keys = texts

    spelling: dict[str, str] = {}
    for position in sorted(
        range(len(texts)), key=lambda i: (texts[i][-1] in ".,;:", -counts[i], texts[i])
    ):
        spelling.setdefault(keys[position], texts[position])
    pairs = {t: spelling[key] for t, key in zip(texts, keys, strict=True) if t != spelling[key]}
    if pairs:
        notes.append(Note.of(NoteKind.SPELLINGS, name, pairs=pairs))
    levels = pd.Index(sorted(spelling.values()), dtype="str")
    merged = np.append(levels.get_indexer(pd.Index([spelling[key] for key in keys])), -1)[codes]
    return pd.Series(pd.Categorical.from_codes(merged, levels))


def same_category(text: str, categories: Collection[str]) -> str | None:
    """The one of these categories that a user means by this spelling, if any."""
    if text in categories:
        return text
    for synonyms in ({}, *_SYNONYMS):
        meaning = synonyms.get(fold(text), fold(text))
        found = [own for own in categories if synonyms.get(fold(own), fold(own)) == meaning]
        if len(found) == 1:
            return found[0]
    return None
