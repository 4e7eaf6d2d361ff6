"""Running totals over a group's texts, whose size does not grow with their number."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.scoring.metrics import Floats

_BUCKETS = 512  # of the sketch, which is then right to about 6%


@dataclass(frozen=True)
class Tally:
    """The totals of some texts. Tallies add up."""

    rows: int
    seen: int  # how many of them the model trained on
    counts: Floats  # how many got each label
    probabilities: Floats  # their sums
    # The same, but with the labels of texts that the model trained on taken at their word.
    trusted: Floats
    sketch: Floats  # each text adds its own sign to its own bucket, so copies pile up

    @classmethod
    def of(
        cls,
        keys: NDArray[np.int64],
        seen: NDArray[np.bool_],
        labels: NDArray[Any],
        probabilities: Floats,
        trusted: Floats,
    ) -> Self:
        """From a row for each text. `keys` are hashes, equal for copies."""
        sketch = np.bincount(keys // 2 % _BUCKETS, keys % 2 * 2 - 1, _BUCKETS).astype(np.float64)
        sums = labels.sum(axis=0), probabilities.sum(axis=0), trusted.sum(axis=0)
        return cls(len(keys), int(seen.sum()), *sums, sketch)

    def __add__(self, other: Self) -> Self:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*(mine + theirs for mine, theirs in pairs))

    def less(self, lean: Floats) -> Self:
        """With so much taken from the probabilities of each text."""
        trusted = self.trusted - (self.rows - self.seen) * lean
        return replace(self, probabilities=self.probabilities - self.rows * lean, trusted=trusted)

    @property
    def independent(self) -> float:
        """How many different texts these are worth: a mistake on one is made on all its copies."""
        return self.rows**2 / max(float(self.sketch @ self.sketch), self.rows)
