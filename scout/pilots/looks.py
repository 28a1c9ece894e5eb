"""Look at a pilot while results are out, in the two ways that keep its error at δ.

The results so far are no fair sample, because one side's may be slower. The settled look stops at
the first result that is out. The worst-case look lets each that is out count against the verdict.
"""

import numpy as np
import pandas as pd

from scout.arrays import Flags, Integers
from scout.cohorts.schema.results import Result
from scout.pilots.evidence import CONFIRMED, CONTINUE, STOP, Evidence
from scout.pilots.record import Record
from scout.rules.scoring import SKIP
from scout.rules.split import first_of_each

Counts = tuple[Integers, Integers]


class Looks:
    """At one group, just before each new case is found, and at the end."""

    def __init__(self, record: Record, evidence: Evidence, group: str) -> None:
        self._record, self._evidence = record, evidence
        self._own = (record.group == group) & record.fits_the_rule
        self._is_skipped = record.says == SKIP
        self._ill = record.has(Result.ILL)
        cases = np.flatnonzero(first_of_each(record.person, self._ill) & self._own)
        self._ends = np.append(cases[1:], len(record.says))[: len(cases)]
        holds = np.append(record.is_out | (record.rows_lost > 0), True)
        # How many entries are settled. In a sorted file, none is until all are.
        self._settled = int(holds.argmax()) if record.is_in_order or holds.sum() == 1 else 0
        self.so_far = self._counts(self._ill, self._ends)

    def _counts(self, ill: Flags, ends: Integers, lost_as: tuple[int, int] = (0, 0)) -> Counts:
        """The skipped cases and all the cases, among the entries before each end."""
        cases = first_of_each(self._record.person, ill) & self._own
        skipped, every = (
            np.append(0, (rows + weight * self._record.rows_lost).cumsum())[ends]
            for rows, weight in zip((cases & self._is_skipped, cases), lost_as, strict=True)
        )
        return skipped, every

    def _at_worst(self) -> Counts:
        audits = self._record.is_out & self._is_skipped
        return self._counts(self._ill | audits, self._ends, lost_as=(1, 1))

    def _at_best(self) -> Counts:
        tests = self._record.is_out & ~self._is_skipped
        return self._counts(self._ill | tests, self._ends, lost_as=(0, 1))

    def history(self) -> pd.DataFrame:
        """One row for each case. The counts are those so far, and the rest allows for any out."""
        evidence, worst, best = self._evidence, self._at_worst(), self._at_best()
        low, high = evidence.end_towards(0.0, *best), evidence.end_towards(1.0, *worst)
        stops, confirms = evidence.stops(*best), evidence.confirms(*worst)
        if (later := self._ends > self._settled).any():
            settled = self._counts(self._ill, np.array([self._settled]))
            own_low, own_high = (evidence.end_towards(end, *settled) for end in (0.0, 1.0))
            # An early look is not relied on once the results since then have contradicted it.
            stands = later & (own_low <= high)
            stands &= own_high >= evidence.end_towards(0.0, *self.so_far)
            stands &= ~(evidence.confirms(*settled) & evidence.stops(*self.so_far))
            low, high = np.where(
                stands, [np.fmax(low, own_low), np.fmin(high, own_high)], [low, high]
            )
            stops = stops | (stands & evidence.stops(*settled))
            confirms = confirms | (stands & evidence.confirms(*settled))
        return pd.DataFrame(
            {
                "cases": self.so_far[1],
                "skipped": self.so_far[0],
                "estimate": evidence.best_estimate(*self.so_far).clip(low, high),
                "low": low,
                "high": high,
                "verdict": np.select([stops, confirms], [STOP, CONFIRMED], CONTINUE),
            }
        )

    def tipping_point(self) -> tuple[int | None, float]:
        """Of the audits whose results never came: how many ill would undo "confirmed", if any
        number would, and how many the other audits' rate of illness would make ill.
        """
        record, evidence = self._record, self._evidence
        audits = self._own & self._is_skipped
        never = audits & record.has(Result.NEVER)
        known = audits & (self._ill | record.has(Result.WELL))
        rate = self._ill[known].mean() if known.any() else 1.0
        settled = self._counts(self._ill, np.array([self._settled]))
        looks = [(self._at_worst(), never.sum()), (settled, never[: self._settled].sum())]
        margins = []
        for (skipped, cases), count in looks:
            more = np.arange(count + 1)
            holds = evidence.confirms(skipped[-1] + more, cases[-1] + more)
            if holds.all():
                return None, rate * count
            margins.append((int(holds.argmin()), rate * count))
        return max(margins, key=lambda own: (own[0] > 0, own[0] - own[1]))
