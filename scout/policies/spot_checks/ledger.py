"""The ledger that carries the guarantee. docs/method.md has the proof.

Each patient left to the coin moves the ledger by one of three amounts: a fee for a skipped test,
a charge for a wrong guess that a spot check catches, or a refund for a right one. Its balance
bounds the wrong guesses that nobody saw. The terms, the gate and the ratchet must stay exact.
"""

import math
from dataclasses import dataclass

import numpy as np

from scout.arrays import Amount, Flags, Floats

# An allowance such as 0.29 × 100 comes out a hair under 29.
_ROUNDING = 1e-10


@dataclass(frozen=True, eq=False)
class Terms:
    """The three amounts, for each of some test probabilities. All are 0 for a certain test."""

    rate: float
    probability: Floats
    fee: Floats
    charge: Floats
    refund: Floats

    @classmethod
    def fair(cls, rate: float, probability: Floats, fee: Floats) -> "Terms":
        """Solve (1 − p)·e^(λ − fee) + p·e^(−charge) = 1 and (1 − p)·e^(−fee) + p·e^refund = 1."""
        odds = (1 - probability) / probability
        at_stake = odds * np.expm1(rate - fee)
        if not (at_stake < 1).all():
            raise ValueError("No charge can balance so small a chance of a test.")
        return cls(rate, probability, fee, -np.log1p(-at_stake), np.log1p(-odds * np.expm1(-fee)))


def balanced(rate: float, fee: float, charge: float) -> tuple[float, float]:
    """The p and the refund that solve the same two equations, given the fee and the charge."""
    stake, left_if_caught = math.exp(rate - fee), math.exp(-charge)
    probability = (stake - 1) / (stake - left_if_caught)
    return probability, math.log((1 - (1 - probability) * math.exp(-fee)) / probability)


def ceiling(rate: float, allowance: Amount) -> Amount:
    """The gate: a test may be left to the coin only if the balance plus its fee is at most this.

    Mistakes come whole, so it is enough to stay below the first number that is too many.
    """
    nudged = allowance + _ROUNDING
    whole = math.floor(nudged) if isinstance(nudged, float) else np.floor(nudged)
    most: Amount = rate * (whole + 1)
    return most


class Ledger:
    def __init__(self, delta: float) -> None:
        self.opening_balance = math.log(1 / delta)
        self.balance = self.opening_balance
        # The ratchet: the rate of the last patient whose test was left to the coin.
        self.highest_rate = math.inf
        # The balance over the rate, as they stood after the last untested patient.
        self._mistakes_covered = 0.0

    @property
    def bound(self) -> float:
        """With probability 1 − δ, the unseen mistakes so far are at most this many."""
        return math.ceil(self._mistakes_covered) - 1.0 if self._mistakes_covered > 0 else 0.0

    def enter(self, rate: float, amount: float, *, untested: bool) -> None:
        """Enter a patient who was left to the coin."""
        if rate > self.highest_rate:
            raise RuntimeError("The ledger's rate may never rise.")
        self.highest_rate = rate
        self.balance += amount
        if untested:
            self._mistakes_covered = self.balance / rate

    def enter_in_turn(self, rate: float, amounts: Floats, *, untested: Flags) -> Floats:
        """`enter` for consecutive patients. Return the bound after each."""
        entries = np.cumsum(amounts)
        covered = np.append(self._mistakes_covered, (self.balance + entries[untested]) / rate)
        self.enter(rate, float(entries[-1]), untested=False)
        self._mistakes_covered = float(covered[-1])
        return np.asarray(np.maximum(np.ceil(covered) - 1, 0)[np.cumsum(untested)])
