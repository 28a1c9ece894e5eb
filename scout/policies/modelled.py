"""The part shared by policies that keep the risk model up to date."""

from numpy.typing import ArrayLike

from scout.arrays import Floats
from scout.models.ellipsoid import Ellipsoid
from scout.models.risk_model import RiskModel
from scout.models.rows import RecentRows
from scout.policies.base import Batch, Policy, Setup


class ModelledPolicy(Policy):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._model = RiskModel(setup.width)
        # Patients still to come are taken to be like these.
        self._recent = RecentRows(setup.width)
        self._is_warm = False

    def _refit(self) -> Ellipsoid:
        self._model.refit()
        self._is_warm = self._model.is_warm
        if self._is_warm:
            self._plan()
        return Ellipsoid(self._model.fit.theta, self._model.fit.covariance)

    def _plan(self) -> None:
        """Set the rule for the next block, from the new fit."""

    def _learn(self, design: Floats, batch: Batch, results: Floats) -> tuple[ArrayLike, ...]:
        self._recent.add(design)
        if len(results):
            self._model.add(design[batch.tested], results)
        return ()
