"""`freeze`: learn from the first fifth of the patients, then never again."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr

from scout.arrays import Flags, Floats
from scout.models.ellipsoid import Ellipsoid
from scout.models.risk_model import RiskModel
from scout.models.rows import GrowingRows
from scout.policies.base import Batch, Policy, Reason, Setup, required_horizon
from scout.policies.limits import Limit, band, limits_in

_STUDY_SHARE = 0.2


class Freeze(Policy):
    """Half of a tested first fifth fits the model, and the other half sets the threshold.

    It controls the expected final error rate, and only while later patients resemble the first.
    """

    def __init__(self, setup: Setup, delta: float, **shares: float) -> None:
        super().__init__(setup)
        self._study_size = max(round(_STUDY_SHARE * required_horizon(setup, "freeze")), 2)
        self._limits = limits_in(shares)
        self._delta = delta / len(shares)
        self._model = RiskModel(setup.width, setup.start)
        self._design = GrowingRows(setup.width)
        self._results = GrowingRows()
        self._taus = [np.inf]

    def _block_length(self) -> int:
        return self._study_size

    def _refit(self) -> Ellipsoid | None:
        if self.seen == 0:
            return None
        if self.seen == self._study_size:
            design, results = self._design.rows, self._results.rows
            self._model.add(design[::2], results[::2])
            self._model.settle()
            score, ill = self._model.fit.scores(design[1::2]).score, results[1::2] == 1
            self._taus = [self._lowest_safe_tau(limit, score, ill) for limit in self._limits]
        return Ellipsoid(self._model.fit.theta, self._model.fit.covariance)

    def _lowest_safe_tau(self, limit: Limit, score: Floats, ill: Flags) -> float:
        signs = limit.signs(score)
        margins = signs * score
        wrong_margins = np.sort(margins[((signs > 0) != ill) & (margins > 0)])[::-1]
        # The study makes no mistakes, which leaves the rest a little more room.
        allowed = min(limit.share / (1 - _STUDY_SHARE), 1.0)
        total = int(limit.counts_towards_total(ill).sum())
        p_values = bdtr(np.arange(len(wrong_margins) + 1), total, allowed)
        passing = int((p_values <= self._delta).sum())
        if passing == 0:
            return np.inf
        # Stop just above the mistake that would fail the test, so that its ties are tested too.
        return float(np.append(wrong_margins + 1e-9, 0.0)[passing - 1])

    def _decide(self, design: Floats, tosses: Floats) -> Batch:
        if self.seen < self._study_size:
            return Batch.test_everyone(np.full(len(design), np.nan), Reason.WARM_UP)
        score = self._model.fit.scores(design).score
        if np.isinf(self._taus).all():
            return Batch.test_everyone(score, Reason.BUDGET_SPENT)
        low, high = band(self._limits, self._taus)
        tested = (low <= score) & (score <= high)
        reason = np.where(tested, Reason.INSIDE_THE_BAND, Reason.CONFIDENT)
        return Batch.from_band(score, (low, high), tested, reason)

    def _learn(self, design: Floats, batch: Batch, results: Floats) -> tuple[ArrayLike, ...]:
        if self.seen < self._study_size:
            self._design.add(design)
            self._results.add(results)
        return ()
