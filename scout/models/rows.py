"""Storage for rows that arrive a few at a time."""

import numpy as np

from scout.arrays import Floats


class GrowingRows:
    """Every row so far, in order."""

    def __init__(self, *row_shape: int) -> None:
        self._rows = np.empty((64, *row_shape))
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def add(self, rows: Floats) -> None:
        end = self._count + len(rows)
        if end > len(self._rows):
            larger = np.empty((2 * end, *self._rows.shape[1:]))
            larger[: self._count] = self.rows
            self._rows = larger
        self._rows[self._count : end] = rows
        self._count = end

    @property
    def rows(self) -> Floats:
        return self._rows[: self._count]


class RecentRows:
    """The latest rows, in no particular order."""

    def __init__(self, width: int, capacity: int = 2000) -> None:
        self._rows = np.empty((capacity, width))
        self._count = 0

    def add(self, rows: Floats) -> None:
        capacity = len(self._rows)
        self._count += len(rows)
        kept = rows[-capacity:]
        self._rows[np.arange(self._count - len(kept), self._count) % capacity] = kept

    @property
    def rows(self) -> Floats:
        return self._rows[: self._count]
