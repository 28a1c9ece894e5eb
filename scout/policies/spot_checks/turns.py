"""`scout`'s rule for one patient after another, in plain arithmetic.

This is the rule in full. Arrays are used in its place only where no gate can come into play.
"""

import math
from collections.abc import Sequence

from scout.arrays import Floats
from scout.models.calibration import Calibration
from scout.policies.base import REASON_WORDS, Decision, Reason
from scout.policies.spot_checks.account import Account
from scout.policies.spot_checks.plan import BinTerms, Plan
from scout.policies.spot_checks.rates import bin_of

_SPOT_CHECK = REASON_WORDS[Reason.SPOT_CHECK]
_CONFIDENT = REASON_WORDS[Reason.CONFIDENT]
_BUDGET_SPENT = REASON_WORDS[Reason.BUDGET_SPENT]


class Turns:
    """Decides about as many patients as it has tosses for, under the plans of one refit."""

    def __init__(
        self,
        planned: Sequence[tuple[Account, Plan]],
        calibration: Calibration,
        tosses: Floats,
        *,
        seen: int,
        confirmed_cases: float,
        reason_to_test: Reason,
    ) -> None:
        # Last patient first, so that each toss comes off the end.
        self.tosses: list[float] = tosses[::-1].tolist()
        # In order of arrival. Whoever is not tested keeps a NaN.
        self.results = [math.nan] * len(tosses)
        self._last_arrival = seen + len(tosses)
        self._confirmed_cases = confirmed_cases
        self._reason_to_test = REASON_WORDS[reason_to_test]
        self._if_low = _choices(planned, -1.0, calibration.low)
        self._if_high = _choices(planned, 1.0, calibration.high)
        self._spot_check: tuple[Account, BinTerms, int] | None = None

    def decide(self, score: float) -> Decision:
        toss, risk = self.tosses.pop(), 0.5 + 0.5 * math.tanh(0.5 * score)
        probability, chosen, reason = 1.0, None, self._reason_to_test
        # The patient takes the guess whose ledger asks for the lower probability.
        for account, by_bin, to_margin, guess in self._if_high if score > 0.0 else self._if_low:
            terms = by_bin[bin_of(to_margin * score)]
            if terms.probability < probability:
                if account.ledger.balance + terms.fee > account.known_ceiling:
                    t, reason = self._last_arrival - len(self.tosses), _BUDGET_SPENT
                    terms = account.through_the_gate(terms, t, self._confirmed_cases)
                    if terms.probability >= probability:
                        continue
                probability, chosen = terms.probability, (account, terms, guess)
        if chosen is None:
            return Decision(True, 1 if score > 0.0 else 0, risk, 1.0, reason)
        account, terms, guess = chosen
        account.planner.forecast += terms.expected_entry
        if toss < probability:
            self._spot_check = chosen
            return Decision(True, guess, risk, probability, _SPOT_CHECK)
        account.ledger.enter(terms.rate, terms.fee, untested=True)
        return Decision(False, guess, risk, probability, _CONFIDENT)

    def learn(self, outcome: float) -> None:
        """Take the result of the patient who was just sent for a test."""
        self.results[~len(self.tosses)] = outcome
        self._confirmed_cases += outcome
        if self._spot_check is not None:
            account, terms, guess = self._spot_check
            amount = -terms.refund if outcome == guess else terms.charge
            account.ledger.enter(terms.rate, amount, untested=False)
            self._spot_check = None


def _choices(
    planned: Sequence[tuple[Account, Plan]], side: float, correction: float
) -> list[tuple[Account, list[BinTerms], float, int]]:
    """For a score on this side: each account, its terms, the factor to a margin, and its guess."""
    signs = [account.limit.fixed_sign or side for account, _ in planned]
    return [
        (account, plan.by_bin, sign * correction, int(sign > 0))
        for (account, plan), sign in zip(planned, signs, strict=True)
    ]
