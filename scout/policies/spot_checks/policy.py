"""`scout`: SCOUT with spot checks. This project's variant, not the published algorithm."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from scout.arrays import Floats
from scout.models.calibration import Calibration
from scout.models.ellipsoid import Ellipsoid
from scout.models.encoding import BentEncoding
from scout.models.logistic import Fit
from scout.policies.base import Batch, Reason, Setup
from scout.policies.limits import band, limits_in
from scout.policies.modelled import ModelledPolicy
from scout.policies.spot_checks.account import Account, Offer
from scout.policies.spot_checks.plan import Plan
from scout.policies.spot_checks.rates import bins_of
from scout.policies.spot_checks.turns import Turns

# Indexed by how many of these hold: left to the coin, untested.
_REASONS = np.array([Reason.INSIDE_THE_BAND, Reason.SPOT_CHECK, Reason.CONFIDENT])
# Arrays pay for themselves from about this many patients.
_WORTH_A_BATCH = 50
# A few more results hardly move the fit, so most refits renew only the plan.
_GROWTH_BETWEEN_FITS = 1.1
# The penalty has drawn the scores towards zero already, and the ledger covers overconfidence.
_SHARE_OF_VARIANCE = 0.5


class SpotCheckScout(ModelledPolicy):
    """Always test inside a band of doubt, and test a random few outside it.

    With probability 1 − delta no limit is ever exceeded, at any patient, whatever the patients
    are like. That fails if the test errs, or if a result comes after the next patient.

    `turns` serves any patient. `decide` is a shortcut, for use only when `can_batch` says so.
    """

    encoding = BentEncoding
    # Early refits are dear for so few patients, and twice as many save no tests.
    _SEEN_PER_BLOCK = 10

    def __init__(self, setup: Setup, delta: float, **shares: float) -> None:
        super().__init__(setup)
        self.ledgers = limits_in(shares)
        self.accounts = [Account(limit, delta / len(shares)) for limit in self.ledgers]
        # The risks between which everyone is tested.
        self.edges = [0.0, 1.0]
        # The ledger makes an early guess safe, so there is no need to wait for a good model.
        self._warm_up = 3
        self.fit, self._results_at_last_fit = self._model.fit, 0
        self._calibration = Calibration()
        self._planned: list[tuple[Account, Plan]] = []

    def _refit(self) -> Ellipsoid:
        design, results = self._absorb()
        if self._is_warm:  # the fit is still the one that these patients were scored by
            self._calibration.learn(self.fit.scores(design).score, results)
        self._scored = np.empty(0)
        return super()._refit()

    def _refit_the_model(self) -> None:
        if self._model.result_count < _GROWTH_BETWEEN_FITS * self._results_at_last_fit:
            return
        super()._refit_the_model()
        self._results_at_last_fit = self._model.result_count
        self.fit = Fit(self._model.fit.theta, _SHARE_OF_VARIANCE * self._model.fit.covariance)

    def _plan(self) -> None:
        score = self._calibration.corrected(self.fit.scores(self._recent.rows).score)
        for account in self.accounts:
            allowance = account.limit.allowance(self.seen + 1.0, self._confirmed_cases)
            margins = account.limit.margins(score)
            account.follow(account.planner.plan(margins, allowance, self.seen, self._horizon))
        self._planned = [(account, account.plan) for account in self.accounts if account.plan]
        edges = band(self.ledgers, [account.tau for account in self.accounts])
        self.edges = [expit(self._calibration.uncorrected(float(edge))) for edge in edges]

    def turns(self, most: int | None = None) -> Turns:
        """The rule for the next patients, up to the next refit."""
        tosses = self._tosses_until_refit()[:most]
        without_a_plan = Reason.BUDGET_SPENT if self._is_warm else Reason.WARM_UP
        return Turns(
            self._planned,
            self._calibration,
            tosses,
            seen=self.seen,
            confirmed_cases=self._confirmed_cases,
            reason_to_test=Reason.INSIDE_THE_BAND if self._planned else without_a_plan,
        )

    def learn_from(self, turns: Turns, design: Floats) -> None:
        """Take in the patients who have had their turns."""
        results = np.array(turns.results)
        tested = ~np.isnan(results)
        self._unabsorbed.append((design, tested, results[tested]))
        self._scored = self._scored[len(design) :]
        self._count(len(design), results[tested])

    def can_batch(self) -> bool:
        """Whether many patients are likely to pass before a gate could come into play."""
        if len(self._tosses_until_refit()) < _WORTH_A_BATCH or not self._planned:
            return False
        for account, plan in self._planned:
            headroom = account.headroom(plan.terms.rate, self.seen + 1, self._confirmed_cases)
            # No fee is as large as the rate, and nor is the worst case on average.
            if headroom < _WORTH_A_BATCH * plan.terms.rate:
                return False
        return True

    def scores_of_the_next(self, design: Floats) -> Floats:
        """Patients whom a batch scored, but did not reach, are not scored again."""
        if len(self._scored) < len(design):
            fresh = self.fit.scores(design[len(self._scored) :]).score
            self._scored = np.concatenate([self._scored, fresh])
        return self._scored[: len(design)]

    def _decide(self, design: Floats, tosses: Floats) -> Batch:
        score = self.scores_of_the_next(design)
        corrected, t = self._calibration.corrected(score), self._arrival_numbers(len(score))
        self._offers = [
            Offer(account, plan, bins_of(account.limit.margins(corrected)))
            for account, plan in self._planned
        ]
        # Each patient takes the guess whose ledger asks for the lower probability.
        first, last = self._offers[0], self._offers[-1]
        takes_last = last.probability < first.probability
        probability = np.minimum(first.probability, last.probability)
        tested, by_coin = tosses < probability, probability < 1
        guess, count = score > 0, len(score)
        for offer, own in zip(self._offers, (by_coin & ~takes_last, takes_last), strict=False):
            count = min(count, offer.clear_of_the_gate(own, tested, t, self._confirmed_cases))
            if sign := offer.account.limit.fixed_sign:
                guess[own] = sign > 0

        reason = _REASONS[by_coin[:count].astype(int) + ~tested[:count]]
        risk = expit(score[:count])
        return Batch(tested[:count], guess[:count], reason, probability[:count], risk, *self.edges)

    def _learn(self, design: Floats, batch: Batch, results: Floats) -> tuple[ArrayLike, ...]:
        super()._learn(design, batch, results)
        self._scored = self._scored[len(design) :]
        caught = np.zeros(len(design), dtype=bool)
        caught[batch.tested] = np.asarray(batch.guess)[batch.tested] != results
        bounds = {offer.account: offer.enter(batch.tested, caught) for offer in self._offers}
        return tuple(bounds.get(account, account.ledger.bound) for account in self.accounts)
