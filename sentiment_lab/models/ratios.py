"""Log-count ratios as an input to networks: how the n-grams that end at a word lean.

They give a network at once what Naive Bayes knows, even of an n-gram that was seen a single time.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.text.ngrams import Integers, Ngrams, count_by_class
from sentiment_lab.text.tokens import Tokens

Floats = NDArray[np.float32]

ALL_FOLDS = 0  # the table of the texts that are in no fold, as every new text is

_SCALE = 2  # large beside the word vectors, so that a network turns to the ratios first


@dataclass(frozen=True)
class Ratios:
    ngrams: Ngrams
    # (tables, features + 1, columns); the last row, of zeros, is for `ABSENT`. A training text
    # reads a table made without its own fold, or every rare n-gram would give its label away.
    tables: Floats

    @classmethod
    def of(
        cls, tokens: Tokens, labels: Integers, folds: Integers, longest: int, min_count: int
    ) -> "Ratios":
        """`folds` are numbered from one."""
        ngrams, classes = Ngrams.of(tokens, longest, min_count), labels.max() + 1

        def count(rows: Integers) -> NDArray[np.int32]:
            present = ngrams.presence(tokens.select(rows))
            return count_by_class(present, labels[rows], classes).astype(np.int32)

        parts = [count(np.flatnonzero(folds == fold)) for fold in range(folds.max() + 1)]
        counts = sum(parts)
        return cls(ngrams, np.stack([_table(counts - part, min_count) for part in parts]))

    @property
    def width(self) -> int:
        return self.ngrams.longest * self.tables.shape[2]

    def __call__(self, ids: Integers, folds: Integers | None = None) -> Floats:
        """`(batch, length, width)`, zero at the padding."""
        texts = Tokens([], ids.ravel().astype(np.int32), np.arange(len(ids) + 1) * ids.shape[1])
        features = np.stack(self.ngrams.ending_at(texts), axis=1).reshape(len(ids), -1)
        _, rows, columns = self.tables.shape
        if folds is not None:  # `ABSENT` then means the last row of another table, which is as good
            features += folds[:, None] * rows
        return self.tables.reshape(-1, columns).take(features, axis=0).reshape(*ids.shape, -1)


def _table(counts: NDArray[np.int32], min_count: int) -> Floats:
    """From counts `(classes, features)`, smoothed so that no evidence gives zero."""
    totals = counts.sum(axis=1, keepdims=True) + 1
    logs = np.log1p(counts * (totals.mean() / totals), dtype=np.float32)
    # Each class against the mean of all; with two, the second against the first.
    ratios = np.diff(logs, axis=0) if len(logs) == 2 else logs - logs.mean(axis=0)
    ratios *= counts.sum(axis=0) >= min_count
    # Row by row in memory, or each batch's look-up would copy the whole table.
    return np.ascontiguousarray(np.pad(_SCALE * ratios.T, [(0, 1), (0, 0)]))
