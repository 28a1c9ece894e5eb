"""The part shared by policies that keep the risk model up to date."""

import numpy as np
from numpy.typing import ArrayLike

from scout.arrays import Flags, Floats
from scout.models.ellipsoid import Ellipsoid
from scout.models.risk_model import RiskModel, warm_up_count
from scout.models.rows import RecentRows
from scout.policies.base import Batch, Policy, Setup


class ModelledPolicy(Policy):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._model = RiskModel(setup.width, setup.start)
        # Patients still to come are taken to be like these.
        self._recent = RecentRows(setup.width)
        if setup.start:
            self._recent.add(setup.start.design)
        self._warm_up = warm_up_count(setup.width - 1)
        self._is_warm = False
        # Nothing needs these before the next refit, and taking them in together is much faster.
        self._unabsorbed: list[tuple[Floats, Flags, Floats]] = []

    def _absorb(self) -> tuple[Floats, Floats]:
        """Take in the patients since the last refit. Return the tested ones, and their results."""
        if not self._unabsorbed:
            return self._recent.rows[:0], np.empty(0)
        design, tested, results = map(np.concatenate, zip(*self._unabsorbed, strict=True))
        self._unabsorbed = []
        self._recent.add(design)
        design = design[tested]
        self._model.add(design, results)
        return design, results

    def _refit(self) -> Ellipsoid:
        self._absorb()
        self._refit_the_model()
        self._is_warm = self.seen > 0 and self._model.rarer_outcome_count >= self._warm_up
        if self._is_warm:
            self._plan()
        return Ellipsoid(self._model.fit.theta, self._model.fit.covariance)

    def _refit_the_model(self) -> None:
        self._model.refit()

    def _plan(self) -> None:
        """Set the rule for the next block, from the new fit."""

    def _learn(self, design: Floats, batch: Batch, results: Floats) -> tuple[ArrayLike, ...]:
        self._unabsorbed.append((design, batch.tested, results))
        return ()
