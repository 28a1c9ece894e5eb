"""One limit, with its ledger and its plan."""

import math

import numpy as np

from scout.arrays import Flags, Floats, Integers
from scout.policies.ledger import Ledger, Terms
from scout.policies.limits import Limit, Mistake
from scout.policies.planner import Plan, Planner


class Account:
    def __init__(self, limit: Limit, delta: float) -> None:
        self.limit = limit
        self.ledger = Ledger(delta)
        self.planner = Planner(self.ledger)
        self.plan: Plan | None = None

    @property
    def tau(self) -> float:
        if self.plan is None:
            return math.inf
        return max(self.plan.tau, 0.0) if self.limit.kind is Mistake.ANY else self.plan.tau


class Offer:
    """The terms on which an account would let each of some waiting patients go untested."""

    def __init__(
        self, account: Account, plan: Plan, bins: Integers, t: Floats, confirmed_cases: float
    ) -> None:
        self.account, self._plan, self._bins = account, plan, bins
        self._terms: Terms = plan.terms
        self._t, self._cases = t, confirmed_cases
        self._fee = self._terms.fee[bins]
        self.planned = self._terms.probability[bins]
        # The gate as it stands now. `settled` says for how many patients that will still be right.
        self._spare = self._spare_with(confirmed_cases)
        self.probability = np.where(self._spare >= 0, self.planned, 1.0)

    def _spare_with(self, cases: Floats | float) -> Floats:
        allowance = self.account.limit.allowance(self._t, cases)
        return self.account.ledger.headroom(self._terms.rate, allowance) - self._fee

    def settled(self, own: Flags, tested: Flags) -> int:
        """Take on these patients. How many come before one whose gate waits on an entry?"""
        self._own = own
        self._if_wrong = np.where(tested, self._terms.charge[self._bins], self._fee) * own
        self._if_right = np.where(tested, -self._terms.refund[self._bins], self._fee) * own
        most = self._spare
        if self.account.limit.kind is Mistake.MISSED:
            most = self._spare_with(self._cases + _sum_before(tested))
        may_shut, may_open = (
            self._spare < _sum_before(self._if_wrong),
            most >= _sum_before(self._if_right),
        )
        unsettled = np.where(self._spare >= 0, may_shut, may_open) & (self.planned < 1)
        return int(unsettled.argmax()) or len(own)

    def enter(self, tested: Flags, caught: Flags) -> Floats | float:
        """Enter the settled patients, and return the bound after each."""
        count, ledger = len(tested), self.account.ledger
        own = self._own[:count]
        if not own.any():
            return ledger.bound
        amounts = np.where(caught, self._if_wrong[:count], self._if_right[:count])
        self.account.planner.forecast += float(self._plan.expected_entry[self._bins[:count]] @ own)
        return ledger.enter_in_turn(self._terms.rate, amounts, untested=own & ~tested)


def _sum_before(values: Floats | Flags) -> Floats:
    sums = np.zeros(len(values))
    np.cumsum(values[:-1], out=sums[1:])
    return sums
