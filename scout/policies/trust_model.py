"""`scout-model`: SCOUT, trusting the model. This project's variant, not the published algorithm."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from scout.arrays import Flags, Floats
from scout.models.logistic import Fit, Scores
from scout.models.rows import GrowingRows
from scout.policies.base import Batch, Reason, Setup, first_true
from scout.policies.limits import Limit, band, limits_in
from scout.policies.modelled import ModelledPolicy

# Patients with the same features must fall on the same side of τ, whatever the rounding.
_TIE_MARGIN = 1e-9


class _Estimate:
    """The model's own estimate of one kind of mistake, and the τ that keeps it in its limit.

    Each skipped patient adds a row of *exposure*: the chance q of a wrong guess, its variance
    q(1 − q), and the gradient of q in the coefficients. The bound needs only the rows' sum.
    """

    def __init__(self, limit: Limit, delta: float, fit: Fit) -> None:
        self.limit, self._delta, self._fit = limit, delta, fit
        self.tau = np.inf
        self._skipped = GrowingRows(len(fit.theta))
        self._signs = GrowingRows()
        self._exposure = np.zeros(len(fit.theta) + 2)

    def plan(self, fit: Fit, recent: Floats, ahead: float, allowance: float) -> None:
        """Choose the lowest τ that should fit the allowance after `ahead` more patients."""
        self._fit = fit
        skipped, signs = self._skipped.rows, self._signs.rows
        wrong = _chance_wrong(fit.scores(skipped), signs)
        variance = wrong * (1 - wrong)
        self._exposure = np.array([wrong.sum(), variance.sum(), *(signs * variance) @ skipped])

        scores = fit.scores(recent)
        margin = self.margin(scores)
        surest_first = np.argsort(-margin)
        added = np.cumsum(self._exposures(recent, scores)[surest_first], axis=0)
        affordable = first_true(self._bound(added * (ahead / len(recent))) > allowance)
        thresholds = np.append(margin[surest_first] + _TIE_MARGIN, 0.0)
        self.tau = max(float(thresholds[affordable]), 0.0) if affordable else np.inf

    def margin(self, scores: Scores) -> Floats:
        return self.limit.signs(scores.score) * scores.log_odds - np.sqrt(scores.variance)

    def propose(self, design: Floats, scores: Scores, allowance: Floats) -> tuple[Flags, int]:
        """Test until one skip fits, then skip until one does not. Return the skips and that end."""
        skipped = self.margin(scores) > self.tau
        exposures = self._exposures(design, scores)
        skipped[: first_true(skipped & (self._bound(exposures) <= allowance))] = False
        self._added = np.cumsum(exposures * skipped[:, None], axis=0)
        self._proposed = skipped, self.limit.signs(scores.score), self._bound(self._added)
        return skipped, first_true(skipped & (self._proposed[2] > allowance))

    def accept(self, design: Floats) -> Floats:
        """Enter the proposal's first patients, and return the bound after each."""
        skipped, signs, bounds = self._proposed
        skipped, signs, bounds = skipped[: len(design)], signs[: len(design)], bounds[: len(design)]
        anyone_skipped = np.cumsum(skipped) + len(self._skipped) > 0
        self._exposure = self._exposure + self._added[len(design) - 1]
        self._skipped.add(design[skipped])
        self._signs.add(signs[skipped])
        return np.where(anyone_skipped, bounds, 0.0)

    def _exposures(self, design: Floats, scores: Scores) -> Floats:
        signs = self.limit.signs(scores.score)
        wrong = _chance_wrong(scores, signs)
        variance = wrong * (1 - wrong)
        return np.column_stack([wrong, variance, design * (signs * variance)[:, None]])

    def _bound(self, added: Floats) -> Floats:
        """The bound on mistakes, were each row of exposure added to those so far."""
        total = self._exposure + added
        spread = total[:, 1] + self._fit.variance(total[:, 2:]) + 3
        margin = np.sqrt(2 * spread * np.log(np.sqrt(spread / 3) / (2 * self._delta) + 1))
        bound: Floats = total[:, 0] + margin
        return bound


def _chance_wrong(scores: Scores, signs: Floats) -> Floats:
    # The second term offsets having picked the patients who looked surest.
    chance: Floats = expit(-signs * scores.score + np.minimum(2 * scores.variance, 0.3))
    return chance


class TrustingScout(ModelledPolicy):
    """Test exactly when |z| − √v ≤ τ, and let the model estimate the mistakes.

    The limit is approximate. It fails, unnoticed, if the model is wrong or the population changes.
    """

    def __init__(self, setup: Setup, delta: float, **shares: float) -> None:
        super().__init__(setup)
        self.ledgers = limits_in(shares)
        self._estimates = [
            _Estimate(limit, delta / len(shares), self._model.fit) for limit in self.ledgers
        ]
        self._cases_at_refit = 0.0

    def _plan(self) -> None:
        self._cases_at_refit = self._confirmed_cases
        ahead = max(min(self.seen, (self._horizon - self.seen) / 2), self._block_length())
        for estimate in self._estimates:
            allowance = float(estimate.limit.allowance(self.seen, self._cases_at_refit))
            then = allowance * (self.seen + ahead) / self.seen
            estimate.plan(self._model.fit, self._recent.rows, ahead, then)

    def _decide(self, design: Floats, tosses: Floats) -> Batch:
        scores = self._model.fit.scores(design)
        if not self._is_warm:
            return Batch.test_everyone(scores.score, Reason.WARM_UP)
        t = self._arrival_numbers(len(design))
        skipped, count = np.zeros(len(design), dtype=bool), len(design)
        for estimate in self._estimates:
            allowance = estimate.limit.allowance(t, self._cases_at_refit)
            own, end = estimate.propose(design, scores, allowance)
            skipped, count = skipped | own, min(count, end)

        # The same rule, written for the score: a patient unlike those seen has a wider band.
        score, variance = scores.score[:count], scores.variance[:count]
        shrink = scores.shrinkage[:count]
        taus = [(estimate.tau + np.sqrt(variance)) / shrink for estimate in self._estimates]
        low, high = band(self.ledgers, taus)
        inside = (low <= score) & (score <= high) & np.isfinite(np.minimum(-low, high))
        reason = np.where(
            skipped[:count],
            Reason.CONFIDENT,
            np.where(inside, Reason.INSIDE_THE_BAND, Reason.BUDGET_SPENT),
        )
        return Batch.from_band(score, (low, high), ~skipped[:count], reason)

    def _learn(self, design: Floats, batch: Batch, results: Floats) -> tuple[ArrayLike, ...]:
        super()._learn(design, batch, results)
        return tuple(e.accept(design) if self._is_warm else 0.0 for e in self._estimates)
