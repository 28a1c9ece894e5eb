"""Limits on wrong calls: of either kind, on missed cases, or on false alarms."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from scout.arrays import Flags, Floats


class Mistake(StrEnum):
    """A kind of wrong call, by the name of the setting that limits it."""

    ANY = "alpha"
    MISSED = "max_missed"
    FALSE_ALARM = "max_false_alarms"


@dataclass(frozen=True)
class Limit:
    kind: Mistake
    # Of all true cases for missed cases, and of all patients otherwise.
    share: float

    def signs(self, score: Floats) -> Floats:
        """The guess that this limit covers, for each patient: +1 for ill, −1 for well."""
        if self.kind is Mistake.ANY:
            return np.where(score > 0, 1.0, -1.0)
        return np.full(len(score), -1.0 if self.kind is Mistake.MISSED else 1.0)

    def allowance(self, t: Floats | float, confirmed_cases: Floats | float) -> Floats:
        """A_t: the mistakes allowed by patient t, given the cases that tests found before t."""
        if self.kind is Mistake.MISSED:
            return np.asarray(self.share / (1 - self.share) * confirmed_cases + 0.0 * t)
        return np.asarray(self.share * t)

    def counts(self, called_ill: Flags, ill: Flags) -> Flags:
        """Which final calls are mistakes of this kind."""
        if self.kind is Mistake.MISSED:
            return ill & ~called_ill
        return called_ill & ~ill if self.kind is Mistake.FALSE_ALARM else called_ill != ill

    def counts_towards_total(self, ill: Flags) -> Flags:
        """Which patients make up the denominator of this limit's rate."""
        return ill if self.kind is Mistake.MISSED else np.ones(len(ill), dtype=bool)


def limits_in(settings: Mapping[str, Any]) -> tuple[Limit, ...]:
    return tuple(Limit(kind, settings[kind]) for kind in Mistake if kind in settings)


def band(limits: tuple[Limit, ...], taus: list[Floats] | list[float]) -> tuple[Floats, Floats]:
    """The scores between which everyone is tested, if each limit skips beyond its own τ.

    A kind of mistake with no limit is not allowed at all, so the band is open on that side.
    """
    low, high = np.asarray(-np.inf), np.asarray(np.inf)
    for limit, tau in zip(limits, taus, strict=True):
        if limit.kind is not Mistake.FALSE_ALARM:
            low = -np.asarray(tau)
        if limit.kind is not Mistake.MISSED:
            high = np.asarray(tau)
    # Two lax limits can overlap, which leaves no band.
    return low, np.maximum(low, high)
