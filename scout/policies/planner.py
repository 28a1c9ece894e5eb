"""Choose the band and the spot-check rates that should need the fewest tests.

Nothing here bears on the guarantee: the ledger makes any plan safe, and a poor one costs tests.
A patient's *doubt* is the model's chance that the guess about them is wrong.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scout.arrays import Floats
from scout.policies.ledger import Ledger, charge

# Falling rates λ. Above 2.4 no probability below 1 is allowed.
RATES = 2.2 / 1.06 ** np.arange(140)

# Doubts and band edges share one logarithmic grid, so a forecast for every edge is a correlation.
_STEP = 0.04
_LEAST_DOUBT = 1e-4
_GRID = 300
_RESERVE = 0.4
_EARLY_HEADROOM = 1.4


@dataclass(frozen=True)
class Plan:
    rate: float
    # Patients with at least this much doubt are always tested.
    edge: float

    @property
    def tau(self) -> float:
        """The edge as a score, measured towards the guess."""
        return math.log((1 - self.edge) / self.edge) if self.edge < 1 else -math.inf

    def test_probability(self, doubt: Floats) -> Floats:
        return _best_probability(self.rate, doubt / self.edge)


def make_plan(
    ledger: Ledger,
    doubt: Floats,
    *,
    patients_left: int,
    allowance_now: float,
    allowance_at_end: float,
    forecast_scale: float,
) -> Plan | None:
    """Plan for patients with doubts like these. None means that everyone must be tested."""
    allowed = RATES[RATES <= ledger.highest_rate]
    usable = np.flatnonzero(allowed * allowance_at_end > ledger.balance) + len(RATES) - len(allowed)
    if not len(usable):
        return None
    skipped, charges = _forecast(doubt, slice(usable[0], usable[-1] + 1))
    charges *= patients_left * forecast_scale
    room = RATES[usable, None] * allowance_at_end - ledger.balance
    skipped[charges + _RESERVE * np.sqrt(charges) > room] = 0.0
    best_rate, best_edge = np.unravel_index(skipped.argmax(), skipped.shape)
    if skipped[best_rate, best_edge] <= 0:
        return None
    planned = float(RATES[usable[best_rate]])
    edge = _LEAST_DOUBT * math.exp((best_edge + 1) * _STEP)

    # Early on the gate would be shut at the planned rate, so start higher, at the same price.
    needed = max(planned, _EARLY_HEADROOM * ledger.balance / allowance_now)
    if needed > RATES[0] and math.isinf(ledger.highest_rate):
        return None
    rate = float(allowed[allowed >= min(needed, allowed[0])][-1])
    return Plan(rate, edge * math.expm1(planned) / math.expm1(rate))


def _forecast(doubt: Floats, rates: slice) -> tuple[Floats, Floats]:
    """Per patient, the share skipped and the expected charge, for each rate and each edge."""
    bins = (np.log(np.maximum(doubt, _LEAST_DOUBT) / _LEAST_DOUBT) / _STEP).astype(np.intp)

    def by_depth_and_edge(weights: Floats | None) -> Floats:
        shares = np.bincount(bins, weights, _GRID) / len(doubt)
        padded = np.concatenate([np.zeros(_GRID - 1), shares])
        return np.ascontiguousarray(sliding_window_view(padded, _GRID)[::-1])

    skip_table, charge_table = _tables()
    return (
        skip_table[rates] @ by_depth_and_edge(None),
        charge_table[rates] @ by_depth_and_edge(doubt),
    )


@cache
def _tables() -> tuple[Floats, Floats]:
    """1 − p and p·c, by rate and by how many grid steps a patient lies outside the band."""
    relative_doubt = np.exp(-(np.arange(_GRID) + 0.5) * _STEP)
    probability = np.array([_best_probability(rate, relative_doubt) for rate in RATES])
    return 1 - probability, probability * charge(probability, RATES[:, None])


def _best_probability(rate: float, relative_doubt: Floats) -> Floats:
    return np.interp(relative_doubt, *_optimum_curve(rate))


@cache
def _optimum_curve(rate: float) -> tuple[Floats, Floats]:
    """For each p, the doubt (as a share of the band's edge) at which p minimises p + ν·q·p·c.

    With r = (1 − e^(−λ))/p the derivative vanishes at ν·q = 1/(λ + log(1 − r) + r/(1 − r)), which
    reaches the edge, p = 1, at ν·q = 1/(e^λ − 1).
    """
    floor = -math.expm1(-rate)
    probability = np.geomspace(1.1 * floor, 1.0, 200)
    ratio = floor / probability
    return math.expm1(rate) / (rate + np.log1p(-ratio) + ratio / (1 - ratio)), probability
