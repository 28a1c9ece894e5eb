"""The ledger that carries the guarantee. docs/method.md has the proof.

A wrong guess caught by a spot check is charged, and the charges bound the wrong guesses that
nobody saw. The charge, the gate and the ratchet must stay exactly as they are.
"""

import math

import numpy as np

from scout.arrays import Flags, Floats


def charge(probability: Floats, rate: Floats | float) -> Floats:
    """The c that solves (1 − p)·e^λ + p·e^(−c) = 1. It is 0 for a certain test."""
    charges: Floats = -np.log1p(-(1 - probability) * np.expm1(rate) / probability)
    return charges


class Ledger:
    def __init__(self, delta: float) -> None:
        self.opening_balance = math.log(1 / delta)
        self.charges = 0.0
        # The ratchet: the rate of the last patient whose test was left to the coin.
        self.highest_rate = math.inf
        # With probability 1 − δ, the unseen mistakes so far are at most this many.
        self.bound = 0.0

    @property
    def balance(self) -> float:
        return self.opening_balance + self.charges

    def gate_is_open(self, rate: float, allowance: Floats, unsettled: Floats | float = 0) -> Flags:
        """Whether a test may be left to the coin, should `unsettled` more be charged first."""
        return self.balance + unsettled <= rate * allowance

    def record(self, rate: float, probability: Floats, tested: Flags, caught: Flags) -> Floats:
        """Enter consecutive patients, and return the bound after each.

        The probability is 1 for anyone whom this ledger does not answer for.
        """
        by_coin = probability < 1
        if not by_coin.any():
            return np.full(len(tested), self.bound)
        if rate > self.highest_rate:
            raise RuntimeError("The ledger's rate may never rise.")
        self.highest_rate = rate
        charged = np.cumsum(np.where(caught, charge(probability, rate), 0.0))
        # The bound moves only at an untested patient, and the ratchet keeps it from falling.
        bounds = np.where(tested | ~by_coin, self.bound, (self.balance + charged) / rate)
        np.maximum.accumulate(bounds, out=bounds)
        self.charges += float(charged[-1])
        self.bound = float(bounds[-1])
        return bounds
