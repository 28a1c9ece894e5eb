"""Names for the array types that every layer passes around."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Integers = NDArray[np.int64]
# One number, or one for each patient.
Amount = TypeVar("Amount", float, Floats)
