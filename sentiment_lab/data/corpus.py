"""Labelled texts, split and ready to learn from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.cache import digest, digest_texts


@dataclass(frozen=True)
class Split:
    texts: list[str]
    labels: NDArray[np.int64]  # positions in the corpus's label names
    ids: NDArray[np.int64]  # one per row of the source, whichever split it falls in
    origin: Callable[[int], str]  # from an id to the row's place, such as "reviews.csv:17"

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def fingerprint(self) -> str:
        """Equal only for the same texts with the same labels in the same order."""
        return digest([digest_texts(self.texts), self.labels.tolist()])


@dataclass(frozen=True)
class Corpus:
    name: str
    labels: tuple[str, ...]  # with two classes, the positive one is second
    train: Split
    val: Split
    test: Split
    unlabelled: Callable[[], list[str]] = list  # read only if a learner asks
