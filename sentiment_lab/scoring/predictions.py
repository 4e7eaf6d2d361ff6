"""A model's answers for labelled rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Predictions:
    ids: NDArray[np.int64]
    truth: NDArray[np.int64]
    predicted: NDArray[np.int64]
    probabilities: NDArray[Any]  # (rows, classes)


def pooled(folds: Sequence[Predictions]) -> Predictions:
    if len(folds) == 1:
        return folds[0]
    columns = zip(*(vars(fold).values() for fold in folds), strict=True)
    return Predictions(*map(np.concatenate, columns))
