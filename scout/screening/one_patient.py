"""Score patients who arrive singly, with as little work for each as will do."""

import math
import struct
from collections.abc import Mapping
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from scout.arrays import Floats
from scout.models.encoding import BentEncoding


class PatientScorer:
    """Gives the scores that `Fit.scores` would, and keeps the patients for the next refit.

    Making an array costs more than the arithmetic does, so the same two are filled every time,
    and the terms are scaled only when the patients are handed over together.
    """

    def __init__(self, encoding: BentEncoding, stacked_fit: Floats, kept: bytes = b"") -> None:
        self._encoding, self._kept = encoding, bytearray(kept)
        self._standardiser = encoding.standardiser()
        self.use(stacked_fit)
        self._terms, self._parts = np.ones(encoding.width), np.empty(encoding.width + 1)
        self._memory = self._terms.data
        self._fill = partial(struct.Struct(f"{len(encoding.terms)}d").pack_into, self._memory, 8)
        keys = encoding.number_keys()
        # Asked for one key, itemgetter would not give a tuple.
        self._numbers = itemgetter(*keys) if keys and len(keys) > 1 else None
        limits = np.array(encoding.unscaled_limits())
        spans = np.array([term.span for term in encoding.terms]).reshape(-1, 2).T
        self._limits = tuple(np.insert(limits, 0, 1.0, axis=1))
        low, high = spans.clip(*limits)
        self._number_limits = np.append(1.0, low), np.append(1.0, high)
        self._middle = tuple(((low + high) / 2).tolist())
        self._never_clipped_within = float(np.min((high - low) / 2, initial=math.inf))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._encoding, self._stacked_fit, bytes(self._kept))

    def use(self, stacked_fit: Floats) -> None:
        self._stacked_fit = stacked_fit
        self._to_parts = (stacked_fit @ self._standardiser).dot

    def score(self, patient: Mapping[Any, Any]) -> float:
        try:
            numbers = self._numbers(patient) if self._numbers else None
            distance = math.dist(numbers, self._middle) if numbers else math.nan
        except (KeyError, TypeError):
            numbers = None
        # With a finite number for every feature, there is nothing to check or to fill in.
        if numbers and distance < math.inf:
            self._fill(*numbers)
            if distance > self._never_clipped_within:
                self._clip(*self._number_limits)
        else:
            self._fill(*self._encoding.cells(patient))
            self._clip(*self._limits)
        self._kept += self._memory
        parts: list[float] = self._to_parts(self._terms, self._parts).tolist()
        log_odds, parts[0] = parts[0], 1.0
        return log_odds / math.hypot(*parts)

    def _clip(self, low: Floats, high: Floats) -> None:
        np.fmin(np.fmax(self._terms, low, self._terms), high, self._terms)

    def hand_over(self) -> Floats:
        """The design of the patients scored since the last call."""
        kept, self._kept = self._kept, bytearray()
        return np.frombuffer(kept).reshape(-1, len(self._terms)) @ self._standardiser.T
