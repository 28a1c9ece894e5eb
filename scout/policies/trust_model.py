"""`scout-model`: SCOUT, trusting the model. This project's variant, not the published algorithm."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from scout.arrays import Floats
from scout.models.logistic import Scores
from scout.models.rows import GrowingRows
from scout.policies.base import Batch, Promise, Reason, Setup, first_true
from scout.policies.modelled import ModelledPolicy

# Patients with the same features must fall on the same side of τ, whatever the rounding.
_TIE_MARGIN = 1e-9


class TrustingScout(ModelledPolicy):
    """Test exactly when |z| − √v ≤ τ, and let the model estimate the mistakes.

    The limit is approximate. It fails, unnoticed, if the model is wrong or the population changes.

    Each skipped patient adds a row of *exposure*: the chance q of a wrong guess, its variance
    q(1 − q), and the gradient of q in the coefficients. The bound needs only the rows' sum.
    """

    def __init__(self, setup: Setup, alpha: float, delta: float) -> None:
        super().__init__(setup)
        self.promises = (Promise("all", alpha, is_proved=False),)
        self._alpha, self._delta = alpha, delta
        self._skipped = GrowingRows(setup.width)
        self._skipped_signs = GrowingRows()
        self._exposure = np.zeros(setup.width + 2)
        self._tau = np.inf
        self._bounds = np.zeros(1)

    def _plan(self) -> None:
        fit, skipped, signs = self._model.fit, self._skipped.rows, self._skipped_signs.rows
        wrong = _chance_wrong(fit.scores(skipped), signs)
        variance = wrong * (1 - wrong)
        self._exposure = np.array([wrong.sum(), variance.sum(), *(signs * variance) @ skipped])

        recent = self._recent.rows
        scores = fit.scores(recent)
        margin = np.abs(scores.log_odds) - np.sqrt(scores.variance)
        surest_first = np.argsort(-margin)
        ahead = max(min(self.seen, (self._horizon - self.seen) / 2), self._block_length())
        added = np.cumsum(_exposures(recent, scores)[surest_first], axis=0) * (ahead / len(recent))
        affordable = first_true(self._bound(added) > self._alpha * (self.seen + ahead))
        if affordable == 0:
            self._tau = np.inf
        elif affordable == len(recent):
            self._tau = 0.0
        else:
            self._tau = max(float(margin[surest_first[affordable]]) + _TIE_MARGIN, 0.0)

    def _bound(self, added: Floats) -> Floats:
        """The bound on mistakes, were each row of exposure added to those so far."""
        total = self._exposure + added
        spread = total[:, 1] + self._model.fit.variance(total[:, 2:]) + 3
        margin = np.sqrt(2 * spread * np.log(np.sqrt(spread / 3) / (2 * self._delta) + 1))
        bound: Floats = total[:, 0] + margin
        return bound

    def _decide(self, design: Floats, tosses: Floats) -> Batch:
        scores = self._model.fit.scores(design)
        if not self._is_warm:
            return Batch.test_everyone(scores.score, Reason.WARM_UP)
        width = np.sqrt(scores.variance)
        outside = np.abs(scores.log_odds) - width > self._tau
        exposures = _exposures(design, scores)
        allowance = self._alpha * self._arrival_numbers(len(design))

        # Test until one skip fits, then skip until one does not.
        skipped = outside.copy()
        skipped[: first_true(outside & (self._bound(exposures) <= allowance))] = False
        added = np.cumsum(exposures * skipped[:, None], axis=0)
        bounds = self._bound(added)
        count = first_true(skipped & (bounds > allowance))
        self._exposure = self._exposure + added[count - 1]
        anyone_skipped = (np.cumsum(skipped) + len(self._skipped)) > 0
        self._bounds = np.where(anyone_skipped, bounds, 0.0)[:count]

        blocked = outside | np.isinf(self._tau)
        reason = np.where(
            skipped,
            Reason.CONFIDENT,
            np.where(blocked, Reason.BUDGET_SPENT, Reason.INSIDE_THE_BAND),
        )
        # The same rule, written for the score: a patient unlike those seen has a wider band.
        own_tau = (self._tau + width) / np.sqrt(1 + np.pi / 8 * scores.variance)
        return Batch.from_band(
            scores.score[:count], own_tau[:count], ~skipped[:count], reason[:count]
        )

    def _learn(self, design: Floats, batch: Batch, results: Floats) -> tuple[ArrayLike, ...]:
        super()._learn(design, batch, results)
        self._skipped.add(design[~batch.tested])
        self._skipped_signs.add(np.where(batch.guess, 1.0, -1.0)[~batch.tested])
        return (self._bounds,)


def _chance_wrong(scores: Scores, signs: Floats) -> Floats:
    # The second term offsets having picked the patients who looked surest.
    chance: Floats = expit(-signs * scores.score + np.minimum(2 * scores.variance, 0.3))
    return chance


def _exposures(design: Floats, scores: Scores) -> Floats:
    signs = np.where(scores.score > 0, 1.0, -1.0)
    wrong = _chance_wrong(scores, signs)
    variance = wrong * (1 - wrong)
    return np.column_stack([wrong, variance, design * (signs * variance)[:, None]])
