"""Batches of texts of similar length, so that little work is spent on padding."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .tokens import Tokens
from .vocabulary import PADDING

Keep = Literal["ends", "start"]
Rows = NDArray[np.int64]

_BATCHES_PER_POOL = 50


@dataclass(frozen=True)
class Batcher:
    """Groups texts into batches, and pads or cuts each to at most `max_length` tokens."""

    max_length: int
    keep: Keep  # "ends" is the first quarter and the last three: a verdict often comes last

    def lengths(self, tokens: Tokens) -> Rows:
        """How many tokens a model reads of each text. An empty text is one padding token."""
        return tokens.lengths.clip(1, self.max_length)

    def pad(self, tokens: Tokens, rows: Rows) -> tuple[NDArray[np.int64], Rows]:
        """Ids `(batch, length)`, padded on the right, and each text's length."""
        whole = tokens.lengths[rows, None]
        kept = np.minimum(whole, self.max_length)
        steps = np.arange(max(kept.max(), 1))
        head = self.max_length // 4 if self.keep == "ends" else self.max_length
        skipped = np.where(steps >= head, whole - kept, 0)
        positions = tokens.bounds[rows, None] + steps + skipped
        real = steps < kept
        ids = np.full(real.shape, PADDING, np.int64)
        ids[real] = tokens.ids[positions[real]]
        return ids, kept[:, 0].clip(1)

    def shuffled(self, tokens: Tokens, batch_size: int, random: np.random.Generator) -> list[Rows]:
        """Every row once: shuffled, sorted by length within pools, and the batches shuffled."""
        lengths, batches = self.lengths(tokens), []
        for pool in _cut(random.permutation(len(tokens)), batch_size * _BATCHES_PER_POOL):
            batches += _cut(pool[np.argsort(lengths[pool], kind="stable")], batch_size)
        return [batches[position] for position in random.permutation(len(batches))]

    def by_length(self, tokens: Tokens, budget: int) -> list[Rows]:
        """Every row once, longest first, with at most `budget` padded tokens to a batch."""
        return by_length(self.lengths(tokens), budget)


def by_length(lengths: Rows, budget: int) -> list[Rows]:
    """As `Batcher.by_length`, for texts of these lengths."""
    batches, waiting = [], np.argsort(-lengths, kind="stable")
    while len(waiting):
        longest = lengths[waiting[0]]
        batch = waiting[: max(budget // longest, 1)]
        batches.append(batch[lengths[batch] + 8 >= 0.8 * longest])  # bounds the padding
        waiting = waiting[len(batches[-1]) :]
    return batches


def _cut(rows: Rows, size: int) -> list[Rows]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
