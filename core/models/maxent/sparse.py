"""Sparse matrices, which carry the heavy products.

Their loops, like einsum's, use no BLAS. Speed and results therefore do not depend on which BLAS
is installed, and no BLAS threads compete with ours.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...arrays import Floats, Ints


def rows_matrix(rows: Ints, columns: Ints, values: Floats, shape: tuple[int, int]) -> Any:
    """A CSR matrix from entries that are ordered by row."""
    from scipy.sparse import csr_matrix

    starts = np.searchsorted(rows, np.arange(shape[0] + 1)).astype(np.int32)
    return csr_matrix((values, columns.astype(np.int32), starts), shape=shape)
