"""Round numbers, which are easy to use by hand and are nobody's own measurement."""

import math
from itertools import pairwise

import numpy as np

from scout.arrays import Floats
from scout.cohorts.terms import FEWEST_TO_NAME


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above low, and at most high.

    >>> roundest(37.2, 37.9), roundest(41, 68), roundest(0, 1)
    (37.5, 50.0, 1.0)
    """
    if not low < high:
        return float(high)
    top = math.floor(math.log10(max(abs(low), abs(high)))) + 1
    for power in range(top, top - 15, -1):
        for step in (10, 5):
            count = math.floor(high / 10.0 ** (power - 1) / step + 1e-9)
            if low < (number := float(f"{count * step}e{power - 1}")) <= high:
                return number
    return float(high)


def round_edges(known: Floats, count: int) -> list[float]:
    """Up to `count` round numbers spread through the values, with enough patients on each side."""
    # Digits beyond the sixth are left over from arithmetic, as in 0.19999999.
    scale = 10.0 ** (5 - np.floor(np.log10(np.where(known == 0, 1.0, abs(known)))))
    values = np.sort(np.round(known * scale) / scale)
    if len(values) < 2 * FEWEST_TO_NAME:
        return []
    inner = np.unique(values[FEWEST_TO_NAME - 1 : len(values) - FEWEST_TO_NAME + 1]).tolist()
    if len(inner) <= count + 1:
        return [roundest(low, high) for low, high in pairwise(inner)]
    places = np.linspace(FEWEST_TO_NAME - 1, len(values) - FEWEST_TO_NAME, 2 * count + 2)
    marks = values[places.round().astype(int)].tolist()
    # The stretches overlap, so that each is wide enough to hold a round number.
    stretches = zip(marks[::2], marks[3::2], strict=False)
    return sorted({roundest(low, high) for low, high in stretches if low < high})
