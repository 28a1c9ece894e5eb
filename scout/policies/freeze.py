"""`freeze`: learn from the first fifth of the patients, then never again."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr

from scout.arrays import Floats
from scout.models.ellipsoid import Ellipsoid
from scout.models.risk_model import RiskModel
from scout.models.rows import GrowingRows
from scout.policies.base import Batch, Policy, Reason, Setup, required_horizon

_STUDY_SHARE = 0.2


class Freeze(Policy):
    """Half of a tested first fifth fits the model, and the other half sets the threshold.

    It controls the expected final error rate, and only while later patients resemble the first.
    """

    def __init__(self, setup: Setup, alpha: float, delta: float) -> None:
        super().__init__(setup)
        self._study_size = max(round(_STUDY_SHARE * required_horizon(setup, "freeze")), 2)
        # The study makes no mistakes, which leaves the rest a little more room.
        self._error_allowed = min(alpha / (1 - _STUDY_SHARE), 1.0)
        self._delta = delta
        self._model = RiskModel(setup.width)
        self._design = GrowingRows(setup.width)
        self._results = GrowingRows()
        self._tau = np.inf

    def _block_length(self) -> int:
        return self._study_size

    def _refit(self) -> Ellipsoid | None:
        if self.seen == 0:
            return None
        if self.seen == self._study_size:
            design, results = self._design.rows, self._results.rows
            self._model.add(design[::2], results[::2])
            for _ in range(5):  # lets the penalty settle
                self._model.refit()
            self._tau = self._lowest_safe_threshold(design[1::2], results[1::2])
        return Ellipsoid(self._model.fit.theta, self._model.fit.covariance)

    def _lowest_safe_threshold(self, design: Floats, results: Floats) -> float:
        score = self._model.fit.scores(design).score
        wrong_margins = np.sort(np.abs(score[(score > 0) != results]))[::-1]
        mistakes = np.arange(len(wrong_margins) + 1)
        passing = int((bdtr(mistakes, len(score), self._error_allowed) <= self._delta).sum())
        if passing == 0:
            return np.inf
        # Stop just above the mistake that would fail the test, so that its ties are tested too.
        return float(np.append(wrong_margins + 1e-9, 0.0)[passing - 1])

    def _decide(self, design: Floats, tosses: Floats) -> Batch:
        if self.seen < self._study_size:
            return Batch.test_everyone(np.full(len(design), np.nan), Reason.WARM_UP)
        score = self._model.fit.scores(design).score
        if np.isinf(self._tau):
            return Batch.test_everyone(score, Reason.BUDGET_SPENT)
        tested = np.abs(score) <= self._tau
        reason = np.where(tested, Reason.INSIDE_THE_BAND, Reason.CONFIDENT)
        return Batch.from_band(score, self._tau, tested, reason)

    def _learn(self, design: Floats, batch: Batch, results: Floats) -> tuple[ArrayLike, ...]:
        if self.seen < self._study_size:
            self._design.add(design)
            self._results.add(results)
        return ()
