"""The words that a model knows, and their ids."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat

import numpy as np

from .tokens import Tokens

PADDING, UNKNOWN = 0, 1
# No token holds a space, so no text can be mistaken for these.
RESERVED = ("<pad >", "<unknown >")


@dataclass(frozen=True)
class Vocabulary:
    """Words in the order of their ids. The first two stand for padding and for unknown words."""

    words: list[str]

    @classmethod
    def of(cls, tokens: Tokens, min_count: int = 1) -> "Vocabulary":
        """The words that occur at least `min_count` times, most frequent first."""
        order = np.argsort(-tokens.counts, kind="stable")[: (tokens.counts >= min_count).sum()]
        return cls([*RESERVED, *(tokens.words[word] for word in order.tolist())])

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def index(self) -> dict[str, int]:
        """Each word's id."""
        return dict(zip(self.words, range(len(self.words)), strict=True))

    def encode(self, tokens: Tokens) -> Tokens:
        """The same tokens, numbered by this vocabulary."""
        ids = np.fromiter(map(self.index.get, tokens.words, repeat(UNKNOWN)), np.int32)
        return replace(tokens, words=self.words, ids=ids.take(tokens.ids))
