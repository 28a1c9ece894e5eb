"""`scout`: SCOUT with spot checks. This project's variant, not the published algorithm."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from scout.arrays import Floats
from scout.models.ellipsoid import Ellipsoid
from scout.policies.account import Account, Offer
from scout.policies.base import REASON_WORDS, Batch, Decision, Reason, Setup
from scout.policies.calibration import Calibration
from scout.policies.limits import band, limits_in
from scout.policies.modelled import ModelledPolicy
from scout.policies.planner import Plan
from scout.policies.spot_rates import bin_of, bins_of

# Indexed by how many of these hold: outside the band, left to the coin, untested.
_REASONS = np.array(
    [Reason.INSIDE_THE_BAND, Reason.BUDGET_SPENT, Reason.SPOT_CHECK, Reason.CONFIDENT]
)
_REASON_WORDS = [REASON_WORDS[reason] for reason in _REASONS]


class SpotCheckScout(ModelledPolicy):
    """Always test inside a band of doubt, and test a random few outside it.

    With probability 1 − delta no limit is ever exceeded, at any patient, whatever the patients
    are like. That fails if the test errs, or if a result comes after the next patient.
    """

    def __init__(self, setup: Setup, delta: float, **shares: float) -> None:
        super().__init__(setup)
        self.ledgers = limits_in(shares)
        self._accounts = [Account(limit, delta / len(shares)) for limit in self.ledgers]
        # The ledger makes an early guess safe, so there is no need to wait for a good model.
        self._warm_up = 3
        self._calibration = Calibration()
        self._planned: list[tuple[Account, Plan]] = []
        self._offers: list[Offer] = []

    def _refit(self) -> Ellipsoid:
        design, results = self._absorb()
        if self._is_warm:  # the fit is still the one that these patients were scored by
            self._calibration.learn(self._model.fit.scores(design).score, results)
        self._scored = np.empty(0)
        return super()._refit()

    def _plan(self) -> None:
        score = self._calibration.corrected(self._model.fit.scores(self._recent.rows).score)
        for account in self._accounts:
            allowance = float(account.limit.allowance(self.seen + 1, self._confirmed_cases))
            margins = account.limit.signs(score) * score
            account.plan = account.planner.plan(margins, allowance, self.seen, self._horizon)
        self._planned = [(account, account.plan) for account in self._accounts if account.plan]
        edges = band(self.ledgers, [account.tau for account in self._accounts])
        self._edges = [expit(self._calibration.uncorrected(float(edge))) for edge in edges]

    def _decide(self, design: Floats, tosses: Floats) -> Batch:
        if len(self._scored) < len(design):
            fresh = self._model.fit.scores(design[len(self._scored) :]).score
            self._scored = np.concatenate([self._scored, fresh])
        score = self._scored[: len(design)]
        if not self._planned:
            self._offers = []
            return Batch.test_everyone(score, self._reason_to_test_everyone)

        corrected, t = self._calibration.corrected(score), self._arrival_numbers(len(score))
        signs = [account.limit.signs(score) for account, _ in self._planned]
        self._offers = [
            Offer(account, plan, bins_of(sign * corrected), t, self._confirmed_cases)
            for (account, plan), sign in zip(self._planned, signs, strict=True)
        ]
        # Each patient takes the guess whose ledger asks for the lower probability.
        first, last = self._offers[0], self._offers[-1]
        takes_last = last.probability < first.probability
        probability = np.minimum(first.probability, last.probability)
        tested, by_coin = tosses < probability, probability < 1
        owners = zip(self._offers, (by_coin & ~takes_last, takes_last), strict=False)
        count = min(offer.settled(own, tested) for offer, own in owners)

        guess = np.where(by_coin, np.where(takes_last, signs[-1], signs[0]), score) > 0
        outside = np.minimum(first.planned, last.planned) < 1
        stage = outside[:count].astype(int) + by_coin[:count] + ~tested[:count]
        risk = expit(score[:count])
        return Batch(
            tested[:count], guess[:count], _REASONS[stage], probability[:count], risk, *self._edges
        )

    @property
    def _reason_to_test_everyone(self) -> Reason:
        return Reason.BUDGET_SPENT if self._is_warm else Reason.WARM_UP

    def _learn(self, design: Floats, batch: Batch, results: Floats) -> tuple[ArrayLike, ...]:
        super()._learn(design, batch, results)
        self._scored = self._scored[len(design) :]
        caught = np.zeros(len(design), dtype=bool)
        caught[batch.tested] = np.asarray(batch.guess)[batch.tested] != results
        bounds = {offer.account: offer.enter(batch.tested, caught) for offer in self._offers}
        return tuple(bounds.get(account, account.ledger.bound) for account in self._accounts)

    # The same rule in plain arithmetic, which is many times as fast as arrays of one patient.

    def decide_one(self, patient: Floats) -> Decision:
        toss, score = self._next_toss(), self._model.fit.score_of(patient)
        corrected = score * (self._calibration.high if score > 0 else self._calibration.low)
        probability, guess, stage, entry = 1.0, 1 if score > 0 else 0, 0, None
        for account, plan in self._planned:
            limit = account.limit
            sign = limit.fixed_sign or (1.0 if score > 0 else -1.0)
            terms = plan.by_bin[bin_of(sign * corrected)]
            if terms.probability < probability:
                stage = 1
                allowance = limit.allowance(self.seen + 1.0, self._confirmed_cases)
                if terms.fee <= account.ledger.headroom(terms.rate, allowance):
                    probability, guess, entry = terms.probability, int(sign > 0), (account, terms)
        test = toss < probability
        self._one = patient, guess, entry
        reason = _REASON_WORDS[stage + (probability < 1) + (not test)]
        if not self._planned:
            reason = REASON_WORDS[self._reason_to_test_everyone]
        return Decision(test, guess, 0.5 + math.tanh(score / 2) / 2, probability, reason)

    def learn_one(self, outcome: float | None) -> None:
        patient, guess, entry = self._one
        if entry is not None:
            account, terms = entry
            checked = -terms.refund if outcome == guess else terms.charge
            amount = terms.fee if outcome is None else checked
            account.ledger.enter(terms.rate, amount, untested=outcome is None)
            account.planner.forecast += terms.expected_entry
        self._unabsorbed_singly.append((patient, outcome))
        self.seen += 1
        self._confirmed_cases += outcome or 0.0
