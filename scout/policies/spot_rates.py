"""The cheapest spot checks for each kind of patient, at each price. Computed once per rate.

A patient's *margin* is their score measured towards the guess, and their *doubt* is the chance that
the guess is wrong. Margins fall into narrow bins, so a whole rule is one row of a table.
"""

import math
from functools import cache

import numpy as np
from scipy.special import expit

from scout.arrays import Floats, Integers
from scout.policies.ledger import Terms

BINS = 200
BIN_WIDTH = 0.06
LOWEST_MARGIN = -3.0
PRICE_STEP = 0.05
# The price, in tests, of using up one mistake of the allowance.
PRICES = 0.5 * np.exp(PRICE_STEP * np.arange(140))

_DOUBT = expit(-(LOWEST_MARGIN + BIN_WIDTH * (np.arange(BINS) + 0.5)))
# Taking no guess as certain keeps the charge for a surprise within bounds.
_CAUTIOUS_DOUBT = _DOUBT + 0.002


def bins_of(margin: Floats) -> Integers:
    return ((margin - LOWEST_MARGIN) / BIN_WIDTH).clip(0, BINS - 1).astype(np.int64)


def bin_of(margin: float) -> int:
    position = int((margin - LOWEST_MARGIN) / BIN_WIDTH)
    return 0 if position < 0 else position if position < BINS else BINS - 1


def expected_entry(terms: Terms, doubt: Floats = _DOUBT) -> Floats:
    tested = doubt * terms.charge - (1 - doubt) * terms.refund
    return (1 - terms.probability) * terms.fee + terms.probability * tested


def best_terms(rate: float, probability: Floats, doubt: Floats = _CAUTIOUS_DOUBT) -> Terms:
    """The fee that makes the expected entry smallest. It solves a quadratic in e^(−fee)."""
    growth, skip = math.exp(rate), 1 - probability
    middle = skip * (1 + growth) + probability * (1 + doubt * (growth - 1))
    fee = np.log((middle + np.sqrt(middle**2 - 4 * growth * skip)) / 2)
    return Terms.fair(rate, probability, np.where(skip > 0, np.maximum(fee, 0), 0.0))


@cache
def probabilities(rate: float) -> Floats:
    """By price and bin, the p that minimises p + price × the expected entry / rate."""
    grid = np.geomspace(1 - 1e-9, -0.3 * math.expm1(-rate), 60)
    terms = best_terms(rate, grid[:, None])
    # How fast the expected entry falls as p rises. The best p is where that equals rate / price.
    slope = terms.fee - _CAUTIOUS_DOUBT * terms.charge + (1 - _CAUTIOUS_DOUBT) * terms.refund
    return np.array([np.interp(rate / PRICES, own, grid, left=1.0) for own in slope.T]).T


@cache
def forecasts(rate: float) -> Floats:
    """Two tables by price and bin, stacked: the share skipped, and the expected entry."""
    terms = best_terms(rate, probabilities(rate))
    return np.vstack([1 - terms.probability, expected_entry(terms)]).astype(np.float32)
