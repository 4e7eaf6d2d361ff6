"""Log-count ratios as an input to networks: how the n-grams that end at a word lean.

They give a network at once what Naive Bayes knows, even of an n-gram that was seen a single time.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.text.ngrams import Integers, Ngrams, Presence, count_by_class
from sentiment_lab.text.tokens import Tokens

Floats = NDArray[np.float32]

ALL_FOLDS = 0  # the table of the texts that are in no fold, as every new text is

FEW_CLASSES = 10  # up to here, each class has a column of its own

_SCALE = 2  # large beside the word vectors, so that a network turns to the ratios first
_MAX_COLUMNS = 32


@dataclass(frozen=True)
class Ratios:
    """For each n-gram of the training texts, a row of numbers that say which way it leans."""

    ngrams: Ngrams
    # (tables, features + 1, columns); the last row, of zeros, is for `ABSENT`. A training text
    # reads a table made without its own fold, or every rare n-gram would give its label away.
    tables: Floats

    @classmethod
    def of(
        cls, tokens: Tokens, labels: NDArray[Any], folds: Integers, longest: int, min_count: int
    ) -> "Ratios":
        """Count the n-grams of labelled texts, whose `folds` are numbered from one.

        `labels` holds each text's class, or its row of flags.
        """
        ngrams = Ngrams.of(tokens, longest, min_count)
        if labels.ndim > 1 or (classes := labels.max() + 1) > FEW_CLASSES:
            return cls(ngrams, _coded_tables(ngrams.presence(tokens), labels, folds, min_count))

        def count(rows: Integers) -> NDArray[np.int32]:
            present = ngrams.presence(tokens.select(rows))
            return count_by_class(present, labels[rows], classes).astype(np.int32)

        parts = [count(np.flatnonzero(folds == fold)) for fold in range(folds.max() + 1)]
        counts = sum(parts)
        return cls(ngrams, np.stack([_table(counts - part, min_count) for part in parts]))

    @property
    def width(self) -> int:
        """How many numbers a network reads beside each word."""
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


def _coded_tables(
    present: Presence, labels: NDArray[Any], folds: Integers, min_count: int
) -> Floats:
    """Tables that do not grow with the classes: an n-gram's row is the mean code of its texts.

    Log ratios would not do here, since the counts of many small classes are mostly noise.
    """
    from scipy.sparse import csr_array

    ones = np.ones(len(present.features), np.float32)
    holders = csr_array((ones, present.features, present.bounds), present.shape).T
    if labels.ndim == 1:
        codes = _codes(labels.max() + 1)[labels]
    else:  # one more, or a text with every label would look like one with none
        codes = (labels - labels.mean(axis=0, dtype=np.float32)) @ _codes(labels.shape[1] + 1)[1:]
    tables = np.zeros((folds.max() + 1, holders.shape[0] + 1, codes.shape[1]), np.float32)
    for fold, table in enumerate(tables):
        counted = (folds != fold)[:, None].astype(np.float32)
        counts = holders @ counted
        # As if two more texts leaned no way, so that a rare n-gram says less.
        shares = np.where(counts >= min_count, 1 / (counts + 2), 0)
        table[:-1] = 2 * _SCALE * shares * (holders @ (codes * counted))
    return tables


def _codes(classes: int) -> Floats:
    """`(classes, columns)`: a direction for each class, about as far from the others as can be."""
    drawn = np.random.default_rng(0).standard_normal((classes, min(classes - 1, _MAX_COLUMNS)))
    codes = np.linalg.qr(drawn - drawn.mean(axis=0)).Q
    codes /= np.linalg.norm(codes, axis=1, keepdims=True)
    return (codes - codes.mean(axis=0)).astype(np.float32)
