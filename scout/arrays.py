"""Names for the array types that every layer passes around."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Integers = NDArray[np.int64]
# One number, or one for each patient.
Amount = TypeVar("Amount", float, Floats)
