"""`scout`: SCOUT with spot checks. This project's variant, not the published algorithm."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from scout.arrays import Floats
from scout.policies.base import Batch, Promise, Reason, Setup, first_true
from scout.policies.ledger import Ledger, charge
from scout.policies.modelled import ModelledPolicy
from scout.policies.planner import Plan, make_plan


class SpotCheckScout(ModelledPolicy):
    """Always test inside a band of doubt, and test a random few outside it.

    With probability 1 − delta the mistakes never exceed alpha·t, at any patient t, whatever the
    patients are like. That fails if the test errs, or if a result comes after the next patient.
    """

    def __init__(self, setup: Setup, alpha: float, delta: float) -> None:
        super().__init__(setup)
        self.promises = (Promise("all", alpha, is_proved=True),)
        self._alpha = alpha
        self._ledger = Ledger(delta)
        self._rule: Plan | None = None
        self._charges_forecast = 0.0

    def _plan(self) -> None:
        self._rule = make_plan(
            self._ledger,
            expit(-np.abs(self._model.fit.scores(self._recent.rows).score)),
            patients_left=self._horizon - self.seen,
            allowance_now=self._alpha * (self.seen + 1),
            allowance_at_end=self._alpha * self._horizon,
            # Charges running above their forecast show a model that is too sure of itself.
            forecast_scale=(self._ledger.charges + 4) / (self._charges_forecast + 4),
        )

    def _decide(self, design: Floats, tosses: Floats) -> Batch:
        score = self._model.fit.scores(design).score
        if self._rule is None:
            reason = Reason.BUDGET_SPENT if self._is_warm else Reason.WARM_UP
            return Batch.test_everyone(score, reason)
        rate = self._rule.rate
        doubt = expit(-np.abs(score))
        planned = self._rule.test_probability(doubt)
        allowance = self._alpha * self._arrival_numbers(len(score))
        probability = np.where(self._ledger.gate_is_open(rate, allowance), planned, 1.0)
        tested = tosses < probability

        # Stop before the first patient whose gate could be shut by a result still to come.
        charges = charge(probability, rate)
        at_stake = np.concatenate([[0.0], np.cumsum(charges * tested)[:-1]])
        by_coin = probability < 1
        count = first_true(by_coin & ~self._ledger.gate_is_open(rate, allowance, at_stake))

        self._charges_forecast += float((doubt * probability * charges)[:count].sum())
        reason_by_patient = np.where(
            by_coin,
            np.where(tested, Reason.SPOT_CHECK, Reason.CONFIDENT),
            np.where(planned < 1, Reason.BUDGET_SPENT, Reason.INSIDE_THE_BAND),
        )
        return Batch.from_band(
            score[:count],
            self._rule.tau,
            tested[:count],
            reason_by_patient[:count],
            probability[:count],
        )

    def _learn(self, design: Floats, batch: Batch, results: Floats) -> tuple[ArrayLike, ...]:
        super()._learn(design, batch, results)
        if self._rule is None:
            return (self._ledger.bound,)
        caught = np.zeros(len(design), dtype=bool)
        caught[batch.tested] = np.asarray(batch.guess)[batch.tested] != results
        probability = np.asarray(batch.test_probability)
        return (self._ledger.record(self._rule.rate, probability, batch.tested, caught),)
