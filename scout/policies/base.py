"""What every policy does: decide about some patients, then learn the results that it ordered."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntEnum
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from scout.arrays import Flags, Floats
from scout.models.ellipsoid import Ellipsoid
from scout.models.encoding import Encoding
from scout.models.start import Start
from scout.policies.limits import Limit
from scout.streams import stream

_FIRST_HORIZON = 1000


class Reason(IntEnum):
    WARM_UP = 0
    INSIDE_THE_BAND = 1
    SPOT_CHECK = 2
    BUDGET_SPENT = 3
    CONFIDENT = 4
    COIN_TOSS = 5
    FIXED_RULE = 6
    WORTH_TESTING = 7
    NOT_WORTH_TESTING = 8
    EXPLORING = 9


REASON_WORDS = (
    "warm-up",
    "inside the band",
    "spot check",
    "budget spent",
    "confident",
    "coin toss",
    "fixed rule",
    "above the flip point",
    "below the flip point",
    "exploring",
)


@dataclass(frozen=True)
class Setup:
    """What a policy knows before its first patient."""

    width: int
    horizon: int | None
    seed: int
    start: Start | None = None


@dataclass(slots=True)
class Decision:
    """What to do with one patient.

    Attributes:
        test: Whether to order the test.
        prediction: The call if there is no test: 1 for ill, 0 for well.
        risk: The estimated chance of illness. NaN without a model.
        test_probability: The chance that this patient had of being tested.
        reason: Why, such as "spot check".
    """

    test: bool
    prediction: int
    risk: float
    test_probability: float
    reason: str


@dataclass(eq=False, slots=True)
class Batch:
    """Decisions on consecutive patients. A field may hold one value for them all."""

    tested: Flags
    guess: ArrayLike
    reason: ArrayLike
    test_probability: ArrayLike
    risk: ArrayLike = np.nan
    # Everyone whose risk lies between the edges is tested. For apple tasting they are the
    # exploration zone instead. NaN where a policy has neither.
    lower_edge: ArrayLike = np.nan
    upper_edge: ArrayLike = np.nan

    @classmethod
    def from_band(
        cls,
        score: Floats,
        band: tuple[Floats | float, Floats | float],
        tested: Flags,
        reason: ArrayLike,
    ) -> "Batch":
        """Decisions that test inside a band of scores, and guess by the side a patient is on."""
        low, high = band
        guess = np.where(tested, score > 0, score >= high)
        return cls(tested, guess, reason, tested, expit(score), expit(low), expit(high))

    @classmethod
    def test_everyone(cls, score: Floats, reason: Reason) -> "Batch":
        return cls.from_band(score, (-np.inf, np.inf), np.ones(len(score), dtype=bool), reason)


@dataclass(frozen=True, eq=False)
class Refit:
    """The state that a policy worked from after this many patients."""

    patients_seen: int
    ellipsoid: Ellipsoid | None


class Policy(ABC):
    """The refit schedule and the coin. Subclasses supply the rule.

    `decide` is shown the waiting patients and answers for as many as it can without knowing any of
    their results. So a batch is exactly what deciding one patient at a time would have given.
    """

    encoding: ClassVar[type[Encoding]] = Encoding
    # A block holds at most one patient for every this many already seen.
    _SEEN_PER_BLOCK: ClassVar[int] = 20

    def __init__(self, setup: Setup) -> None:
        self.seen = 0
        self._confirmed_cases = 0.0
        self.refits: list[Refit] = []
        # The limits for which `learn` returns a bound.
        self.ledgers: tuple[Limit, ...] = ()
        self._horizon = setup.horizon or _FIRST_HORIZON
        self._next_refit = 0
        self._look_ahead = 64
        self._coin = stream(setup.seed, "coin")
        self._tosses = np.empty(0)

    def decide(self, waiting: Floats) -> Batch:
        tosses = self._tosses_until_refit()
        design = waiting[: min(len(tosses), self._look_ahead)]
        batch = self._decide(design, tosses[: len(design)])
        decided = len(batch.tested)
        if decided < len(design) or decided == self._look_ahead:
            self._look_ahead = 2 * decided + 32
        self._pending = design[:decided], batch
        return batch

    def learn(self, results: Floats) -> tuple[ArrayLike, ...]:
        """Take the last batch's test results. Return each ledger's bound after each patient."""
        design, batch = self._pending
        bounds = self._learn(design, batch, results)
        self._count(len(design), results)
        return bounds

    def _count(self, patients: int, results: Floats) -> None:
        self.seen += patients
        self._confirmed_cases += float(results.sum())

    def _tosses_until_refit(self) -> Floats:
        if self.seen == self._next_refit:
            self._start_block()
        return self._tosses[self.seen - self._next_refit :]

    def _start_block(self) -> None:
        if self.seen >= self._horizon:
            self._horizon = max(2 * self._horizon, _FIRST_HORIZON)
        self._next_refit = self.seen + self._block_length()
        self._tosses = self._coin.random(self._next_refit - self.seen)
        self.refits.append(Refit(self.seen, self._refit()))

    def _block_length(self) -> int:
        return max(5, min(self.seen // self._SEEN_PER_BLOCK, self._horizon // 100))

    def _arrival_numbers(self, count: int) -> Floats:
        return np.arange(self.seen + 1.0, self.seen + count + 1.0)

    def _refit(self) -> Ellipsoid | None:
        return None

    @abstractmethod
    def _decide(self, design: Floats, tosses: Floats) -> Batch:
        """Decide about one or more of the first patients. Each has a uniform toss of the coin."""

    def _learn(self, design: Floats, batch: Batch, results: Floats) -> tuple[ArrayLike, ...]:
        return ()


def first_true(flags: Flags) -> int:
    """The position of the first True, or the length if there is none."""
    position = int(flags.argmax())
    return position if flags[position] else len(flags)


def required_horizon(setup: Setup, policy: str) -> int:
    if setup.horizon is None:
        raise ValueError(
            f"{policy} needs to know how many patients are planned. Give horizon, such as 5000."
        )
    return setup.horizon
