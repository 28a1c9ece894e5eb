"""Bytes to text."""

import codecs
import re

from scout.cohorts.cohort import CohortError
from scout.words import quoted

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WESTERN = "cp1252"
# What Excel and records systems write. Rarer code pages only add wrong guesses.
_LEGACY = [
    *(f"cp{page}" for page in (1252, 1250, 1251, 1253, 1254, 1255, 1256, 932, 949, 950, 850)),
    "gb18030",
    "mac_roman",
]


def decode(data: bytes, encoding: str | None, notes: list[str]) -> str:
    """Decode a text file, with every line ending turned into a line feed."""
    chosen = encoding or _marked_encoding(data)
    try:
        text = data.decode(chosen or "utf-8")
    except LookupError:
        raise CohortError(
            f"There is no text encoding called {quoted(encoding)}. Try utf-8 or cp1252.", "encoding"
        ) from None
    except UnicodeError:
        if chosen:
            raise CohortError(
                f"The file is not valid {chosen} text. Save it again as “CSV UTF-8”.", "encoding"
            ) from None
        guess = _guess_legacy_encoding(data)
        text = data.decode(guess, errors="replace")
        notes.append(
            f"The text encoding was guessed to be {guess}. If letters look wrong, choose another, "
            "or save the file as “CSV UTF-8”."
        )
    text = text.lstrip("\ufeff").rstrip("\x1a\0")
    text = re.sub(r"\r+\n|\r", "\n", text) if "\r" in text else text
    if "\0" in text:
        raise CohortError(_stray_zero_byte(text))
    return text


def _stray_zero_byte(text: str) -> str:
    """A few are damage within a text file. Many mean a file of some other kind."""
    if text.count("\0") * 500 > len(text):
        return (
            "This is not a table that can be read, or it is damaged. Use CSV, Excel, SPSS, Stata "
            "or Parquet."
        )
    line = text.count("\n", 0, text.index("\0")) + 1
    return (
        f"Line {line} holds an invisible character (a zero byte), so the file may be damaged. "
        "Export it again, or retype that line."
    )


def _marked_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # UTF-16 without its mark shows as a zero in every other byte.
    even, odd = data[0:2000:2], data[1:2000:2]
    if odd.count(0) > len(odd) / 2 and even.count(0) < len(even) / 10:
        return "utf-16-le"
    if even.count(0) > len(even) / 2 and odd.count(0) < len(odd) / 10:
        return "utf-16-be"
    return None


def _guess_legacy_encoding(data: bytes) -> str:
    from charset_normalizer import from_bytes

    first = re.search(rb"[\x80-\xff]", data)
    start = max(first.start() - 40, 0) if first else 0
    pieces = re.split(rb"[\r\n,;\t]", data[start : start + 200_000])
    sample = b" ".join(dict.fromkeys(piece for piece in pieces if not piece.isascii()))[:20_000]
    # A few accents are too little for the detector, and nearly always mean Western Windows.
    lone_accents = not re.search(rb"[\x80-\xff]{3}|(?:[\x81-\x9f][\x40-\xff]){2}", sample)
    western = sample.decode(_WESTERN, errors="replace")
    if lone_accents and not re.search(r"\ufffd|[a-z][ŽŠŸƒˆ‡†¹¿¥£]|[a-z]³[a-z]", western):
        return _WESTERN
    # Japanese bytes also pass for rare Korean syllables, but hardly any other text decodes to kana.
    japanese = sample.decode("cp932", errors="replace")
    if "\ufffd" not in japanese[:-1] and re.search("[\u3041-\u30ff]{2}", japanese):
        return "cp932"
    best = from_bytes(sample, cp_isolation=_LEGACY, threshold=0.5).best()
    return best.encoding if best else _WESTERN
