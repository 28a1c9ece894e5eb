"""Both models' answers to some questions, as numbers only, so that policies can be replayed."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from scout.cascade.features import ChoiceIndicators
from scout.cohorts.cohort import Cohort
from scout.files import write_whole

TRACE_FORMAT_VERSION = 1
_ANSWERS = ["small", "large", "answer"]
# Stands for the right answer of a question that came without one.
UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Trace:
    """One row per question: the features, each model's choice, and the right `answer`."""

    table: pd.DataFrame
    # How it was made: the models, the questions' file and hash, and library versions.
    about: Mapping[str, Any]

    def cohort(self) -> Cohort:
        """The trace as a policy meets it. The outcome is that the two models disagree."""
        differ = (self.table["small"] != self.table["large"]).astype("int64")
        chosen = ChoiceIndicators(self.table["small"]).features(self.table["small"])
        return Cohort(self.table.drop(columns=_ANSWERS).assign(**chosen), differ)

    def save(self, path: str | os.PathLike[str]) -> None:
        columns = {name: column.tolist() for name, column in self.table.items()}
        stored = {"format_version": TRACE_FORMAT_VERSION, "about": self.about, "columns": columns}
        write_whole(path, (json.dumps(stored, separators=(",", ":")) + "\n").encode())


def read_trace(path: str | os.PathLike[str]) -> Trace:
    try:
        stored = json.loads(Path(path).read_text(encoding="utf-8-sig"))
        version = stored["format_version"]
        if version == TRACE_FORMAT_VERSION:
            table = pd.DataFrame(stored["columns"]).astype(float)
            table = table.astype(dict.fromkeys(_ANSWERS, "int64"))
            if len(table) and table.shape[1] > len(_ANSWERS):
                return Trace(table, dict(stored["about"]))
            raise ValueError
    except (ValueError, KeyError, TypeError):
        raise ValueError(
            f"{path} is not a cascade trace, or it is damaged. Record one from a file of questions "
            "with `scout cascade --record QUESTIONS.jsonl --out TRACE.json`."
        ) from None
    raise ValueError(f"{path} is in trace format {version}. Update SCOUT to read it.")
