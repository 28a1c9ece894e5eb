"""The order-statistic certificate of Tong, Feng and Li (2018). A rule's guarantee is all here."""

import math

import numpy as np
from scipy.special import bdtr

from scout.arrays import Floats


class TooFewCasesError(ValueError):
    """No cut-off can be certified. The message says how many cases it would take."""


def rank_of_cutoff(cases: int, max_missed: float, delta: float) -> int:
    """The largest k with P(Binomial(cases, max_missed) ≤ k − 1) ≤ delta, or 0 if there is none.

    >>> rank_of_cutoff(58, 0.05, 0.05), rank_of_cutoff(59, 0.05, 0.05)
    (0, 1)
    """
    return int((bdtr(np.arange(cases), cases, max_missed) <= delta).sum())


def certified_cutoff(case_scores: Floats, max_missed: float, delta: float) -> float | None:
    """Only scores strictly below this may be skipped. A case who is always tested scores inf."""
    rank = rank_of_cutoff(len(case_scores), max_missed, delta)
    return float(np.sort(case_scores)[rank - 1]) if rank else None


def cases_needed(max_missed: float, delta: float) -> int:
    return math.ceil(math.log(delta) / math.log1p(-max_missed))


def strictest_limit(cases: int, delta: float) -> float | None:
    """The lowest limit that so many cases can certify, rounded up to a tenth of a percent."""
    limit = math.ceil(1000 * (1 - delta ** (1 / cases))) / 1000 if cases > 0 else 1.0
    return limit if limit <= 0.99 else None
