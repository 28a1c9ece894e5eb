"""The parts of a lesson."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import plotly.graph_objects as go


@dataclass(frozen=True)
class Control:
    name: str
    label: str
    options: Sequence[float]
    default: float
    is_share: bool = False


@dataclass(frozen=True, eq=False)
class Finding:
    chart: go.Figure
    # The answer, with this run's own numbers in it.
    answer: str
    # Which of the lesson's guesses this run bears out.
    right_guess: int
    numbers: Mapping[str, float]
    # The main page's settings for the same scenario.
    link: Mapping[str, Any]


@dataclass(frozen=True)
class Lesson:
    name: str
    title: str
    story: str
    question: str
    guesses: tuple[str, ...]
    # Markdown, shown in a fold.
    formulas: str
    # Takes a seed and each control's value. None for the lesson that the student plays.
    find: Callable[..., Finding] | None
    controls: tuple[Control, ...] = field(default=())
