"""The tokens of many texts as flat integer arrays, so that work is done once per distinct word."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .threads import side_by_side


@dataclass(frozen=True)
class Tokens:
    """The tokens of many texts. Iterating gives each text's as a list of strings."""

    words: list[str]
    ids: NDArray[np.int32]  # all texts' tokens in a row, as positions in `words`
    bounds: NDArray[np.int64]  # text i is ids[bounds[i] : bounds[i + 1]]
    spans: NDArray[np.int64] | None = None  # on request: each token's first and end character

    @classmethod
    def collect(cls, texts: Iterable[Iterable[str]]) -> "Tokens":
        """From each text's tokens as strings."""
        words: list[str] = []
        bounds = [0]
        for own in texts:
            words += own
            bounds.append(len(words))
        numbering: defaultdict[str, int] = defaultdict(count().__next__)
        ids = np.fromiter(map(numbering.__getitem__, words), np.int32, len(words))
        return cls(list(numbering), ids, np.array(bounds, np.int64))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __iter__(self) -> Iterator[list[str]]:
        words = np.array(self.words, dtype=object)
        return (words[self.ids[start:end]].tolist() for start, end in pairwise(self.bounds))

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        """How many tokens each text has."""
        return np.diff(self.bounds)

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """How often each word occurs."""
        return np.bincount(self.ids, minlength=len(self.words))

    def owners(self) -> NDArray[np.int32]:
        """The text that each token belongs to."""
        return np.arange(len(self), dtype=np.int32).repeat(self.lengths)

    def select(self, texts: Sequence[int] | NDArray[Any]) -> "Tokens":
        """Only the texts at these positions, in that order."""
        lengths = self.lengths.take(texts)
        bounds = np.concatenate([[0], lengths.cumsum()])
        positions = (self.bounds.take(texts) - bounds[:-1]).repeat(lengths)
        positions += np.arange(len(positions))
        spans = None if self.spans is None else self.spans[positions]
        return Tokens(self.words, self.ids.take(positions), bounds, spans)

    def blocks(self, size: int) -> Iterator["Tokens"]:
        """Consecutive whole texts, about `size` tokens at a time."""
        cuts = self.bounds.searchsorted(np.arange(size, len(self.ids), size))
        for first, end in pairwise([0, *sorted({*cuts.tolist(), len(self)})]):
            bounds = self.bounds[first : end + 1]
            yield Tokens(self.words, self.ids[bounds[0] : bounds[-1]], bounds - bounds[0])

    def keep(self, wanted: NDArray[np.bool_]) -> "Tokens":
        """Only the tokens that are `wanted`."""
        bounds = np.concatenate([[0], wanted.cumsum()])[self.bounds]
        spans = None if self.spans is None else self.spans[wanted]
        return Tokens(self.words, self.ids[wanted], bounds, spans)

    def flat_map(self, rewrite: Callable[[str], Iterable[str]]) -> "Tokens":
        """Replace each token by any number of others, calling `rewrite` once per distinct word."""
        rewritten = Tokens.collect(map(rewrite, self.words))
        if (rewritten.lengths == 1).all():
            return replace(self, words=rewritten.words, ids=rewritten.ids.take(self.ids))

        def expand(block: Tokens) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
            pieces = rewritten.select(block.ids)
            return pieces.ids, np.diff(pieces.bounds[block.bounds])

        # In blocks, so that the temporary arrays stay in the processor's cache.
        ids, lengths = zip(*side_by_side(expand, self.blocks(1 << 17)), strict=True)
        bounds = np.concatenate([[0], *lengths]).cumsum()
        spans = None if self.spans is None else self.spans.repeat(rewritten.lengths[self.ids], 0)
        return Tokens(rewritten.words, np.concatenate(ids), bounds, spans)
