"""Rules to compare against: `test-all`, `test-none` and `random`."""

import numpy as np
from scipy.special import expit

from scout.arrays import Floats
from scout.policies.base import Batch, Policy, Reason, Setup
from scout.policies.modelled import ModelledPolicy


class AlwaysTest(Policy):
    def _decide(self, design: Floats, tosses: Floats) -> Batch:
        return Batch.test_everyone(np.full(len(design), np.nan), Reason.FIXED_RULE)


class NeverTest(Policy):
    def _decide(self, design: Floats, tosses: Floats) -> Batch:
        return Batch(np.zeros(len(design), dtype=bool), False, Reason.FIXED_RULE, 0.0)


class RandomShare(ModelledPolicy):
    """Test a fixed share by coin, and guess the rest with the risk model."""

    def __init__(self, setup: Setup, share: float) -> None:
        super().__init__(setup)
        self._share = share

    def _decide(self, design: Floats, tosses: Floats) -> Batch:
        score = self._model.fit.scores(design).score
        return Batch(tosses < self._share, score > 0, Reason.COIN_TOSS, self._share, expit(score))
