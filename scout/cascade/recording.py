"""Put every question to both models, and keep the answers as a trace."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from scout.cascade.features import COMPONENTS, Projection
from scout.cascade.language_model import DEFAULT_DEVICE, LanguageModel, Response
from scout.cascade.questions import Question
from scout.cascade.trace import UNKNOWN, Trace


def record_trace(
    questions: Sequence[Question],
    out: str | os.PathLike[str],
    *,
    small: str,
    large: str,
    device: str = DEFAULT_DEVICE,
    progress: Callable[[int, int], None] | None = None,
) -> Trace:
    """Record a trace and save it to `out`. Run it again after an interruption to resume.

    Answers are kept in `out`.partial as they come. The projection is fitted at the end, on the
    small model's states for these same questions. `device` is where torch runs both models.
    """
    if len(questions) <= COMPONENTS:
        raise ValueError(f"A trace needs at least {COMPONENTS + 1} questions. Give some more.")
    if Path(out).exists():
        raise ValueError(f"{out} exists already. Choose another name, or remove it first.")
    digest = hashlib.sha256(json.dumps([asdict(q) for q in questions]).encode()).hexdigest()
    about = {"small": small, "large": large, "questions_sha256": digest}
    journal = Path(f"{out}.partial")
    done = _resume(journal, about)
    small_model, large_model = LanguageModel(small, device), LanguageModel(large, device)
    with journal.open("a", encoding="utf-8", newline="\n") as file:
        if not file.tell():
            print(json.dumps(about), file=file, flush=True)
        for question in questions[len(done) :]:
            first = small_model.ask(question)
            second = large_model.ask(question)
            done.append([first.choice, first.margin, first.state.tolist(), second.choice])
            print(json.dumps(done[-1]), file=file, flush=True)
            if progress:
                progress(len(done), len(questions))

    responses = [Response(choice, margin, np.array(state)) for choice, margin, state, _ in done]
    table = Projection(responses).table(responses)
    table["small"] = [response.choice for response in responses]
    table["large"] = [entry[-1] for entry in done]
    table["answer"] = [UNKNOWN if q.answer is None else q.answer for q in questions]
    trace = Trace(table, about | {name: version(name) for name in ("torch", "transformers")})
    trace.save(out)
    journal.unlink()
    return trace


def _resume(journal: Path, about: dict[str, str]) -> list[list[Any]]:
    if not journal.exists():
        return []
    # An interruption can cut the last line short.
    whole, newline, _ = journal.read_bytes().rpartition(b"\n")
    try:
        entries = [json.loads(line) for line in whole.splitlines()]
    except ValueError:
        raise ValueError(f"{journal} is damaged. Remove it to start afresh.") from None
    if entries and entries[0] != about:
        raise ValueError(
            f"{journal} was started with other questions or models. Use the same ones to resume, "
            "or remove it to start afresh."
        )
    os.truncate(journal, len(whole + newline))
    return entries[1:]
