"""Multiple-choice questions, and the JSON Lines files that hold them."""

import json
import os
import string
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

LETTERS = string.ascii_uppercase


@dataclass(frozen=True)
class Question:
    question: str
    choices: Sequence[str]
    # The position of the right choice. It only ever scores a run: no policy sees it.
    answer: int | None = None
    passage: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.question, str) or not self.question.strip():
            raise ValueError("“question” must be some text.")
        if not (
            isinstance(self.choices, list | tuple)
            and 2 <= len(self.choices) <= len(LETTERS)
            and all(isinstance(choice, str) for choice in self.choices)
        ):
            raise ValueError(f"“choices” must be a list of 2 to {len(LETTERS)} texts.")
        if self.answer is not None and (
            type(self.answer) is not int or not 0 <= self.answer < len(self.choices)
        ):
            raise ValueError("“answer” must be a position in “choices”, counted from 0.")
        if not isinstance(self.passage, str | None):
            raise ValueError("“passage” must be text.")


def read_questions(path: str | os.PathLike[str]) -> list[Question]:
    """Read one object a line, with `question`, `choices` and optionally `answer` and `passage`."""
    try:
        lines = Path(path).read_text(encoding="utf-8-sig").split("\n")
    except UnicodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it as JSON Lines in UTF-8.") from None
    questions = []
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line)
            keys = ("question", "choices", "answer", "passage")
            questions.append(Question(*(fields.get(key) for key in keys)))
        except (json.JSONDecodeError, AttributeError):
            raise ValueError(
                f"Line {number} of {path} is not a JSON object. Write one question on each line."
            ) from None
        except ValueError as error:
            raise ValueError(f"On line {number} of {path}, {error}") from None
    if not questions:
        raise ValueError(f"{path} holds no questions. Write one JSON object on each line.")
    return questions
