"""Score patients who arrive singly, with as little work for each as will do."""

import math
import struct
from collections.abc import Mapping
from operator import itemgetter
from typing import Any

import numpy as np

from scout.arrays import Floats
from scout.cohorts.encoding import BentEncoding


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
        self._fill = struct.Struct(f"{len(encoding.terms)}d").pack_into
        keys = encoding.number_keys()
        # Asked for one key, itemgetter would not give a tuple.
        self._numbers = itemgetter(*keys) if keys and len(keys) > 1 else None
        limits = np.array(encoding.unscaled_limits())
        spans = np.array([term.span for term in encoding.terms]).reshape(-1, 2).T
        self._limits = tuple(np.insert(limits, 0, 1.0, axis=1))
        self._number_limits = tuple(np.insert(spans.clip(*limits), 0, 1.0, axis=1))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._encoding, self._stacked_fit, bytes(self._kept))

    def use(self, stacked_fit: Floats) -> None:
        self._stacked_fit = stacked_fit
        self._to_parts = (stacked_fit @ self._standardiser).dot

    def score(self, patient: Mapping[Any, Any]) -> float:
        # The usual patient has a finite number for everything, and needs no other check.
        try:
            numbers = self._numbers(patient) if self._numbers else (math.nan,)
            is_usual = math.hypot(*numbers) < math.inf
        except (KeyError, TypeError):
            is_usual = False
        if is_usual:
            low, high = self._number_limits
        else:
            numbers, (low, high) = self._encoding.cells(patient), self._limits
        self._fill(self._memory, 8, *numbers)
        terms = self._terms
        np.fmin(np.fmax(terms, low, terms), high, terms)
        self._kept += self._memory
        parts: list[float] = self._to_parts(terms, self._parts).tolist()
        log_odds, parts[0] = parts[0], 1.0
        return log_odds / math.hypot(*parts)

    def hand_over(self) -> Floats:
        """The design of the patients scored since the last call."""
        kept, self._kept = self._kept, bytearray()
        return np.frombuffer(kept).reshape(-1, len(self._terms)) @ self._standardiser.T
