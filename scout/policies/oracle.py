"""`oracle`: a yardstick that knows what no clinic could. Only a replay can build it."""

import numpy as np
from scipy.special import expit, logit

from scout.arrays import Floats
from scout.models.logistic import Fit, Quadratic, fit_logistic
from scout.policies.base import Batch, Policy, Reason, Setup


def fit_in_hindsight(design: Floats, outcome: Floats, *, has_intercept: bool = True) -> Fit:
    """Fit on every patient. The slight penalty keeps the fit finite when the classes separate."""
    penalty = Quadratic.ridge(design.shape[1], 0.1, has_intercept=has_intercept)
    # Starting from a sample's fit spares a large cohort most of its Newton steps.
    stride = len(design) // 5000
    start = fit_logistic(design[::stride], outcome[::stride], penalty).theta if stride > 1 else None
    return fit_logistic(design, outcome, penalty, start)


class Oracle(Policy):
    """Skip the surest patients for as long as their mistakes fit in alpha·T.

    It aims at the final rate alone, so its running rate may pass alpha on the way.
    """

    def __init__(self, setup: Setup, score: Floats, mistakes: Floats, alpha: float) -> None:
        super().__init__(setup)
        surest_first = np.argsort(-np.abs(score), kind="stable")
        budget = alpha * len(score) + 1e-9
        skips = int(np.searchsorted(np.cumsum(mistakes[surest_first]), budget, side="right"))
        self._score = score
        self._tested = np.ones(len(score), dtype=bool)
        self._tested[surest_first[:skips]] = False
        self._tau = float(np.abs(score[self._tested]).max(initial=0.0)) if skips else np.inf

    @classmethod
    def from_true_risks(cls, setup: Setup, risk: Floats, alpha: float) -> "Oracle":
        """Equations 2 to 5 of the SCOUT paper, which count expected mistakes."""
        return cls(setup, logit(risk), np.minimum(risk, 1 - risk), alpha)

    @classmethod
    def in_hindsight(cls, setup: Setup, design: Floats, outcome: Floats, alpha: float) -> "Oracle":
        """A fit on every outcome, which counts the mistakes really made."""
        score = design @ fit_in_hindsight(design, outcome).theta
        return cls(setup, score, ((expit(score) > 0.5) != outcome).astype(np.float64), alpha)

    def _decide(self, design: Floats, tosses: Floats) -> Batch:
        these = slice(self.seen, self.seen + len(design))
        tested = self._tested[these]
        reason = np.where(tested, Reason.INSIDE_THE_BAND, Reason.CONFIDENT)
        return Batch.from_band(self._score[these], self._tau, tested, reason)
