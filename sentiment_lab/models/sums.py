"""Adding up a table's rows, text by text."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def sum_rows(table: NDArray[Any], rows: NDArray[Any], bounds: NDArray[Any]) -> NDArray[np.float32]:
    """For each text i, the sum of `table[rows[bounds[i] : bounds[i + 1]]]`."""
    sums = np.zeros((len(bounds) - 1, table.shape[1]), np.float32)
    filled = np.flatnonzero(np.diff(bounds))  # reduceat has no way to say "no rows"
    sums[filled] = np.add.reduceat(table.take(rows, axis=0), bounds[filled], dtype=np.float64)
    return sums
