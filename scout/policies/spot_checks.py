"""`scout`: SCOUT with spot checks. This project's variant, not the published algorithm."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from scout.arrays import Flags, Floats
from scout.policies.base import Batch, Reason, Setup, first_true
from scout.policies.ledger import Ledger, charge
from scout.policies.limits import Limit, Mistake, band, limits_in
from scout.policies.modelled import ModelledPolicy
from scout.policies.planner import Plan, make_plan


@dataclass(eq=False)
class _Account:
    """One limit, with its ledger and its plan."""

    limit: Limit
    ledger: Ledger
    plan: Plan | None = None
    charges_forecast: float = 0.0

    @property
    def tau(self) -> float:
        if self.plan is None:
            return np.inf
        return max(self.plan.tau, 0.0) if self.limit.kind is Mistake.ANY else self.plan.tau


@dataclass(frozen=True, eq=False)
class _Offer:
    """The terms on which one account would let each patient go untested."""

    account: _Account
    rate: float
    signs: Floats
    doubt: Floats
    planned: Floats
    # What is left of the plan after the gate.
    probability: Floats


class SpotCheckScout(ModelledPolicy):
    """Always test inside a band of doubt, and test a random few outside it.

    With probability 1 − delta no limit is ever exceeded, at any patient, whatever the patients
    are like. That fails if the test errs, or if a result comes after the next patient.
    """

    def __init__(self, setup: Setup, delta: float, **shares: float) -> None:
        super().__init__(setup)
        self.ledgers = limits_in(shares)
        self._accounts = [_Account(limit, Ledger(delta / len(shares))) for limit in self.ledgers]
        # For the pending batch, each account's rate and the probabilities that it answers for.
        self._entries: dict[_Account, tuple[float, Floats]] = {}

    def _plan(self) -> None:
        score = self._model.fit.scores(self._recent.rows).score
        for account in self._accounts:
            ledger = account.ledger
            allowance = float(account.limit.allowance(self.seen + 1, self._confirmed_cases))
            account.plan = make_plan(
                ledger,
                expit(-account.limit.signs(score) * score),
                patients_left=self._horizon - self.seen,
                allowance_now=allowance,
                allowance_at_end=allowance * self._horizon / (self.seen + 1),
                # Charges running above their forecast show a model that is too sure of itself.
                forecast_scale=(ledger.charges + 4) / (account.charges_forecast + 4),
            )

    def _decide(self, design: Floats, tosses: Floats) -> Batch:
        score = self._model.fit.scores(design).score
        t = self._arrival_numbers(len(score))
        offers = [self._offer(a, a.plan, score, t) for a in self._accounts if a.plan is not None]
        self._entries = {}
        if not offers:
            reason = Reason.BUDGET_SPENT if self._is_warm else Reason.WARM_UP
            return Batch.test_everyone(score, reason)

        # Each patient takes the guess whose ledger asks for the lower probability.
        first, last = offers[0], offers[-1]
        takes_last = last.probability < first.probability
        probability = np.minimum(first.probability, last.probability)
        tested = tosses < probability
        own = [np.where(takes_last, 1.0, first.probability), np.where(takes_last, probability, 1.0)]
        pairs = list(zip(offers, own, strict=False))
        count = min(self._settled(offer, mine, tested, t) for offer, mine in pairs)
        for offer, mine in pairs:
            self._entries[offer.account] = offer.rate, mine[:count]
            expected = offer.doubt[:count] * mine[:count] * charge(mine[:count], offer.rate)
            offer.account.charges_forecast += float(expected.sum())

        by_coin = probability < 1
        outside = np.minimum(first.planned, last.planned) < 1
        reasons = np.where(
            by_coin,
            np.where(tested, Reason.SPOT_CHECK, Reason.CONFIDENT),
            np.where(outside, Reason.BUDGET_SPENT, Reason.INSIDE_THE_BAND),
        )
        guess = np.where(by_coin, np.where(takes_last, last.signs, first.signs), score) > 0
        low, high = band(self.ledgers, [account.tau for account in self._accounts])
        columns = (tested, guess, reasons, probability, expit(score))
        tested, *rest = (column[:count] for column in columns)
        return Batch(tested, *rest, expit(low), expit(high))

    def _offer(self, account: _Account, plan: Plan, score: Floats, t: Floats) -> _Offer:
        signs = account.limit.signs(score)
        doubt = expit(-signs * score)
        planned = plan.test_probability(doubt)
        allowance = account.limit.allowance(t, self._confirmed_cases)
        probability = np.where(account.ledger.gate_is_open(plan.rate, allowance), planned, 1.0)
        return _Offer(account, plan.rate, signs, doubt, planned, probability)

    def _settled(self, offer: _Offer, own: Floats, tested: Flags, t: Floats) -> int:
        """How many patients come before one whose gate depends on a result still to come."""
        limit, ledger = offer.account.limit, offer.account.ledger
        at_stake = _sum_before(charge(own, offer.rate) * tested)
        least = limit.allowance(t, self._confirmed_cases)
        most = limit.allowance(t, self._confirmed_cases + _sum_before(tested))
        at_worst = ledger.gate_is_open(offer.rate, least, at_stake)
        return first_true((offer.planned < 1) & (at_worst != ledger.gate_is_open(offer.rate, most)))

    def _learn(self, design: Floats, batch: Batch, results: Floats) -> tuple[ArrayLike, ...]:
        super()._learn(design, batch, results)
        caught = np.zeros(len(design), dtype=bool)
        caught[batch.tested] = np.asarray(batch.guess)[batch.tested] != results
        return tuple(
            account.ledger.record(*self._entries[account], batch.tested, caught)
            if account in self._entries
            else account.ledger.bound
            for account in self._accounts
        )


def _sum_before(values: Floats | Flags) -> Floats:
    return np.concatenate([[0.0], np.cumsum(values[:-1])])
