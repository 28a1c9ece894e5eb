"""Read a column as categories, joining different spellings of the same one."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from scout.cohorts.notes import NoteKind, Notes
from scout.cohorts.reading.table import Cells, cell_text, fold

_SYNONYMS = (
    dict.fromkeys(("yes", "y", "true", "1"), "yes")
    | dict.fromkeys(("no", "n", "false", "0"), "no"),
    {"male": "male", "m": "male", "female": "female", "f": "female"},
)


def unpunctuated(text: str) -> str:
    """Folded, and without the full stop or comma that a typist left on it."""
    return fold(text).strip(" ,;:`").rstrip(". ") or text


def as_categories(name: str, cells: Cells, notes: Notes) -> Cells:
    codes, distinct = pd.factorize(cells)
    texts = list(map(cell_text, distinct))
    keys = list(map(unpunctuated, texts))
    for synonyms in _SYNONYMS:
        if set(keys) <= set(synonyms):
            keys = [synonyms[key] for key in keys]
    # In genotypes such as AA, Aa and aa, case is the whole meaning.
    if len(set(keys)) == 1 and len(keys[0]) == 2 and keys[0][0] == keys[0][1]:
        keys = texts

    is_punctuated = [text[-1] in ".,;:" for text in texts]
    ranked = sorted(zip(is_punctuated, -np.bincount(codes + 1)[1:], texts, keys, strict=True))
    best = {key: text for _, _, text, key in reversed(ranked)}
    spelt = [best[key] for key in keys]
    if pairs := {text: usual for text, usual in zip(texts, spelt, strict=True) if text != usual}:
        notes.add(NoteKind.SPELLINGS, name, pairs=pairs)
    return pd.Series(pd.Categorical(pd.array(spelt, "str")).take(codes, allow_fill=True))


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
