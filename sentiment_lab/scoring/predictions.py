"""A model's answers for labelled rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Predictions:
    """For each row its id, its true class, the class answered, and each class's probability."""

    ids: NDArray[np.int64]
    truth: NDArray[np.int64]
    predicted: NDArray[np.int64]
    probabilities: NDArray[Any]  # (rows, classes)
    # In a run that cross-validates, the fold that was held out from all that is behind an answer.
    folds: NDArray[np.int64] | None = None
    copies: NDArray[np.int64] | None = None  # as `Split.copies`; None if none are known

    @property
    def examples(self) -> NDArray[np.int64]:
        """Equal for answers that are no independent evidence: those for one row, or its copies."""
        return self.ids if self.copies is None else self.copies

    def take(self, rows: NDArray[Any]) -> "Predictions":
        """Some of the rows, by their positions or a mask."""
        columns: list[Any] = [None if each is None else each[rows] for each in vars(self).values()]
        return Predictions(*columns)

    def by_fold(self) -> list[NDArray[np.bool_]]:
        """A mask of each fold's rows. A plain split is one fold."""
        if self.folds is None:
            return [np.ones(len(self.ids), bool)]
        return [self.folds == fold for fold in np.unique(self.folds)]


def pooled(parts: Sequence[Predictions]) -> Predictions:
    """The parts' rows, end to end."""
    if len(parts) == 1:
        return parts[0]
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    joined: list[Any] = [
        None if any(one is None for one in each) else np.concatenate(each) for each in columns
    ]
    return Predictions(*joined)
