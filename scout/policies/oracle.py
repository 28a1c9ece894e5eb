"""`oracle`: a yardstick that knows what no clinic could. Only a replay can build it."""

import numpy as np

from scout.arrays import Flags, Floats
from scout.models.logistic import Fit, Quadratic, fit_logistic
from scout.policies.base import Batch, Policy, Reason, Setup
from scout.policies.limits import Limit, Mistake, band, limits_in


def fit_in_hindsight(design: Floats, outcome: Floats, *, has_intercept: bool = True) -> Fit:
    """Fit on every patient. The slight penalty keeps the fit finite when the classes separate."""
    penalty = Quadratic.ridge(design.shape[1], 0.1, has_intercept=has_intercept)
    # Starting from a sample's fit spares a large cohort most of its Newton steps.
    stride = len(design) // 5000
    start = fit_logistic(design[::stride], outcome[::stride], penalty).theta if stride > 1 else None
    return fit_logistic(design, outcome, penalty, start)


def best_band(
    score: Floats, illness: Floats, limits: tuple[Limit, ...]
) -> tuple[Flags, tuple[float, float]]:
    """Skip the surest patients while their mistakes fit. Return whom to test, and the band.

    `illness` is each patient's outcome, to count real mistakes, or true risk, for expected ones.
    """
    tested = np.ones(len(score), dtype=bool)
    taus = []
    for limit in limits:
        signs = limit.signs(score)
        margins = np.where(tested, signs * score, -np.inf)
        surest_first = np.argsort(-margins, kind="stable")[: tested.sum()]
        mistakes = np.cumsum(np.where(signs > 0, 1 - illness, illness)[surest_first])
        total = illness.sum() if limit.kind is Mistake.MISSED else len(score)
        skips = int(np.searchsorted(mistakes, limit.share * total + 1e-9, side="right"))
        tested[surest_first[:skips]] = False
        taus.append(_edge(margins[surest_first], skips, limit))
    low, high = band(limits, taus)
    return tested, (float(low), float(high))


def _edge(falling_margins: Floats, skips: int, limit: Limit) -> float:
    if skips == 0:
        return np.inf
    if skips < len(falling_margins):
        return float(falling_margins[skips])
    return 0.0 if limit.kind is Mistake.ANY else float(falling_margins[-1]) - 1e-9


class Oracle(Policy):
    """Equations 2 to 5 of the SCOUT paper, or their counterpart in hindsight.

    It aims at the final rate alone, so its running rate may pass the limit on the way.
    """

    def __init__(self, setup: Setup, score: Floats, illness: Floats, **shares: float) -> None:
        super().__init__(setup)
        limits = limits_in(shares)
        self._score = score
        self._tested, self._band = best_band(score, illness, limits)
        first_only = best_band(score, illness, limits[:1])[0] if limits[1:] else self._tested
        self._guess = np.where(first_only, limits[-1].signs(score), limits[0].signs(score)) > 0

    def _decide(self, design: Floats, tosses: Floats) -> Batch:
        these = slice(self.seen, self.seen + len(design))
        tested = self._tested[these]
        reason = np.where(tested, Reason.INSIDE_THE_BAND, Reason.CONFIDENT)
        batch = Batch.from_band(self._score[these], self._band, tested, reason)
        # A tie at the band's edge can be skipped from either side.
        batch.guess = self._guess[these]
        return batch
