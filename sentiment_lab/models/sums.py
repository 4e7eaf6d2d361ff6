"""Adding up a table's rows, text by text."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_CELLS_AT_ONCE = 1 << 22


def sum_rows(table: NDArray[Any], rows: NDArray[Any], bounds: NDArray[Any]) -> NDArray[np.float32]:
    """For each text i, the sum of `table[rows[bounds[i] : bounds[i + 1]]]`."""
    sums = np.zeros((len(bounds) - 1, table.shape[1]), np.float32)
    filled = np.flatnonzero(np.diff(bounds))  # reduceat has no way to say "no rows"
    # Some texts at a time, or a table of a thousand classes would be gathered into gigabytes.
    step = max(len(filled) * _CELLS_AT_ONCE // max(len(rows) * table.shape[1], 1), 1)
    for texts in (filled[first : first + step] for first in range(0, len(filled), step)):
        start, end = bounds[texts[0]], bounds[texts[-1] + 1]
        chosen = table.take(rows[start:end], axis=0)
        sums[texts] = np.add.reduceat(chosen, bounds[texts] - start, dtype=np.float64)
    return sums
