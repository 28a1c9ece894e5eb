"""The form that every apple-tasting decision takes."""

import numpy as np

from scout.arrays import Floats
from scout.policies.base import Batch, Reason

# A policy that tosses a coin is said to explore where it defies the flip point this often or more.
ZONE_CHANCE = 0.1


def refer_or_send_home(
    risk: Floats,
    flip_point: float,
    probability: Floats,
    tosses: Floats,
    zone: tuple[Floats | float, Floats | float],
) -> Batch:
    tested = tosses < probability
    pays = risk > flip_point
    reason = np.where(
        tested != pays,
        Reason.EXPLORING,
        np.where(pays, Reason.WORTH_TESTING, Reason.NOT_WORTH_TESTING),
    )
    low, high = np.clip(zone[0], 0, 1), np.clip(zone[1], 0, 1)
    return Batch(tested, False, reason, probability, risk, low, high)
