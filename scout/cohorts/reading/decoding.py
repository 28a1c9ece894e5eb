"""Bytes to text."""

import re

from scout.cohorts.cohort import CohortError
from scout.cohorts.notes import Note, NoteKind
from scout.words import quoted

# What Excel and records systems write. Rarer code pages only add wrong guesses.
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (1252, 1250, 1251, 1253, 1254, 1255, 1256, 932, 949, 950)),
    *("gb18030", "mac_roman"),
]
# A table has few words to judge by, so a close call goes to the commonest code page.
_ODDS = {"cp1252": 1.2}
_GLANCE = 100_000
_NOT_A_TABLE = (
    "This is not a table that can be read, or it is damaged. Use CSV, Excel, SPSS, Stata or "
    "Parquet."
)


def decode(data: bytes, encoding: str | None, notes: list[Note]) -> str:
    """Decode a text file, with every line ending turned into a line feed."""
    data = data if _is_wide(data) else data.rstrip(b"\x1a\0")
    chosen = encoding or _detected(data)
    try:
        text = data.decode(chosen).lstrip("\ufeff")
    except LookupError:
        raise CohortError(
            f"There is no text encoding called {quoted(encoding)}. Try utf-8 or cp1252.", "encoding"
        ) from None
    except UnicodeError:
        raise CohortError(
            f"The file is not valid {chosen} text. Save it again as “CSV UTF-8”.", "encoding"
        ) from None
    if not encoding and not chosen.startswith(("ascii", "utf")):
        notes.append(Note.of(NoteKind.ENCODING, encoding=chosen))
    text = re.sub(r"\r+\n|\r", "\n", text) if "\r" in text else text
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise CohortError(
            f"Line {line} holds an invisible character (a zero byte), so the file may be damaged. "
            "Export it again, or retype that line."
        )
    return text


def _detected(data: bytes) -> str:
    import chardet

    guesses = chardet.detect_all(
        _telling_part(data),
        ignore_threshold=True,
        include_encodings=_ENCODINGS,
        compat_names=False,
    )
    best = max(
        guesses, key=lambda guess: guess["confidence"] * _ODDS.get(str(guess["encoding"]), 1)
    )
    if best["encoding"] is None:
        raise CohortError(_NOT_A_TABLE)
    return best["encoding"]


def _telling_part(data: bytes) -> bytes:
    """The words to judge by, which a table's digits would otherwise drown."""
    if _is_wide(data):
        return data[: max(data.find(b"\n"), 40) // 4 * 4][:200]
    beyond_ascii = None if data.isascii() else re.search(rb"[\x80-\xff]", data)
    start = max(beyond_ascii.start() - 40, 0) if beyond_ascii else 0
    cells = re.split(rb"[\r\n,;\t]", data[start : start + _GLANCE])
    return b" ".join(cell for cell in dict.fromkeys(cells) if not cell.isascii())


def _is_wide(data: bytes) -> bool:
    """Whether each character takes several bytes, as in UTF-16."""
    return data[:200].count(0) > 2
