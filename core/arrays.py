"""Names for the array types in signatures, and a safe product."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]
Ints = NDArray[Any]
Flags = NDArray[Any]


def sum_products(subscripts: str, first: Floats, second: Floats) -> Floats:
    """np.einsum, for sums that may have no terms.

    There numpy multiplies whatever lies in memory by 0, which now and then gives NaN.

    >>> sum_products("f,fc->c", np.full(1, np.nan)[:0], np.full((1, 3), np.nan)[:0]).tolist()
    [0.0, 0.0, 0.0]
    """
    sums = np.einsum(subscripts, first, second)
    return sums if first.size and second.size else np.zeros_like(sums)
