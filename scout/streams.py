"""Independent random streams from one seed."""

import zlib
from numbers import Integral
from typing import Literal

import numpy as np

Purpose = Literal["cohort", "order", "coin", "folds", "split", "audit"]


def stream(seed: int, purpose: Purpose) -> np.random.Generator:
    """Return the seed's stream for one purpose.

    The ledger's guarantee needs a coin that is independent of the outcomes. The key is a checksum
    rather than 0, 1, 2, so the coin also differs from streams that a caller spawns from this seed.
    """
    if isinstance(seed, bool) or not isinstance(seed, Integral) or seed < 0:
        raise ValueError(f"The seed must be a whole number, 0 or more, not {seed!r}.")
    key = zlib.crc32(purpose.encode())
    return np.random.default_rng(np.random.SeedSequence(int(seed), spawn_key=(key,)))
