"""One limit, with its ledger and its plan."""

import math

import numpy as np

from scout.arrays import Flags, Floats, Integers
from scout.policies.base import first_true
from scout.policies.limits import Limit, Mistake
from scout.policies.spot_checks.ledger import Ledger, ceiling
from scout.policies.spot_checks.plan import CERTAIN_TEST, BinTerms, Plan
from scout.policies.spot_checks.planner import Planner

# A fee cut to fit must not end up over the ceiling by rounding.
_CLEARANCE = 1e-9


class Account:
    def __init__(self, limit: Limit, delta: float) -> None:
        self.limit = limit
        self.ledger = Ledger(delta)
        self.planner = Planner(self.ledger)
        self.plan: Plan | None = None
        # The gate's ceiling when last worked out. Under one plan it can only have risen since.
        self.known_ceiling = -math.inf

    def follow(self, plan: Plan | None) -> None:
        self.plan, self.known_ceiling = plan, -math.inf

    def headroom(self, rate: float, t: int, confirmed_cases: float) -> float:
        """The largest fee that the gate allows for patient t. It renews `known_ceiling`."""
        self.known_ceiling = ceiling(rate, self.limit.allowance(float(t), confirmed_cases))
        return self.known_ceiling - self.ledger.balance

    def through_the_gate(self, terms: BinTerms, t: int, confirmed_cases: float) -> BinTerms:
        """The planned terms if the gate allows them, or else the best that it does allow."""
        headroom = self.headroom(terms.rate, t, confirmed_cases)
        if terms.fee <= headroom:
            return terms
        cut = terms.at_fee(headroom - _CLEARANCE)
        return cut if self.plan and self.plan.beats_a_certain_test(cut) else CERTAIN_TEST

    @property
    def tau(self) -> float:
        if self.plan is None:
            return math.inf
        return max(self.plan.tau, 0.0) if self.limit.kind is Mistake.ANY else self.plan.tau


class Offer:
    """An account's planned terms for each of some waiting patients."""

    def __init__(self, account: Account, plan: Plan, bins: Integers) -> None:
        self.account, self._plan, self._bins = account, plan, bins
        self._terms = plan.terms
        self.probability = self._terms.probability[bins]

    def clear_of_the_gate(self, own: Flags, tested: Flags, t: Floats, cases: float) -> int:
        """Take on these patients. How many pass the gate even if every checked guess is wrong?"""
        self._own, fee = own, self._terms.fee[self._bins]
        self._if_wrong = np.where(tested, self._terms.charge[self._bins], fee) * own
        after_fee = self.account.ledger.balance + fee
        after_fee[1:] += self._if_wrong[:-1].cumsum()
        allowed = ceiling(self._terms.rate, self.account.limit.allowance(t, cases))
        return first_true(own & (after_fee > allowed))

    def enter(self, tested: Flags, caught: Flags) -> Floats | float:
        """Enter the patients who were clear, and return the bound after each."""
        count, ledger = len(tested), self.account.ledger
        own, bins = self._own[:count], self._bins[:count]
        if not own.any():
            return ledger.bound
        refunded = own & tested & ~caught
        amounts = np.where(refunded, -self._terms.refund[bins], self._if_wrong[:count])
        self.account.planner.forecast += float(self._plan.expected_entry[bins] @ own)
        return ledger.enter_in_turn(self._terms.rate, amounts, untested=own & ~tested)
