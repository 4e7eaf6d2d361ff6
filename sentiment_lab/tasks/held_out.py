"""Labelled rows that a model did not learn from, without their texts."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.corpus import Split
from sentiment_lab.scoring.predictions import Predictions


@dataclass(frozen=True)
class HeldOut:
    """What it takes to calibrate on some rows, and to score them."""

    ids: NDArray[np.int64]
    targets: NDArray[Any]
    copies: NDArray[np.int64]  # equal for a row and its copies
    # Whether they were answered not by the model itself, but by models that each lacked a fold.
    by_proxy: bool = False

    @classmethod
    def of(cls, rows: Split | Predictions, by_proxy: bool = False) -> Self:
        """The rows of a split, or those behind stored answers."""
        if isinstance(rows, Split):
            return cls(rows.ids, rows.targets, rows.copies, by_proxy)
        return cls(rows.ids, rows.truth, rows.examples, by_proxy)

    @classmethod
    def apart(cls, targets: NDArray[Any]) -> Self:
        """Rows of which none is known to be a copy."""
        return cls(np.arange(len(targets)), targets, np.arange(len(targets)))

    def take(self, rows: NDArray[Any]) -> Self:
        """Some of the rows, by their positions or a mask."""
        return replace(
            self, ids=self.ids[rows], targets=self.targets[rows], copies=self.copies[rows]
        )

    def evidence(self, known: NDArray[np.bool_]) -> NDArray[np.int64]:
        """The positions of the rows to learn from: those `known` to the model, without copies."""
        firsts = np.unique(self.copies, return_index=True)[1]
        return firsts[known[firsts]]
