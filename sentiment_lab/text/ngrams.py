"""Word n-grams as integers: an n-gram's key is its prefix's number and its last word's id."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.text.key_index import ABSENT, KeyIndex
from sentiment_lab.text.threads import Result, side_by_side
from sentiment_lab.text.tokens import Tokens
from sentiment_lab.text.vocabulary import UNKNOWN

Integers = NDArray[np.int64]

_BLOCK = 1 << 16


@dataclass(frozen=True)
class Presence:
    """Which n-grams each text has, as the arrays of a compressed sparse row matrix."""

    features: NDArray[np.int32]
    bounds: NDArray[np.int32]
    shape: tuple[int, int]  # (texts, features)


@dataclass(frozen=True)
class Ngrams:
    """Features are numbered: first the vocabulary's words, then each table's keys."""

    words: int  # the size of the vocabulary
    tables: list[Integers]  # the sorted keys of the bigrams, then of the trigrams, ...

    @classmethod
    def of(cls, tokens: Tokens, longest: int, min_count: int) -> "Ngrams":
        """The n-grams of encoded texts that occur at least `min_count` times."""
        ngrams = cls(len(tokens.words), [])
        blocks = list(tokens.blocks(_BLOCK))
        numbers: list[NDArray[Any]] = list(map(_word_numbers, blocks))
        for size in range(2, longest + 1):
            keys = [ngrams._keys(*pair) for pair in zip(blocks, numbers, strict=True)]
            table = _frequent(np.concatenate([block[block >= 0] for block in keys]), min_count)
            ngrams.tables.append(table)
            if size < longest:
                numbers = side_by_side(KeyIndex(table).find, keys)
        return ngrams

    def __len__(self) -> int:
        return self.words + sum(map(len, self.tables))

    @property
    def longest(self) -> int:
        """The most words in an n-gram."""
        return len(self.tables) + 1

    @cached_property
    def indexes(self) -> list[KeyIndex]:
        """For each table, a way to find a key's position in it."""
        return list(map(KeyIndex, self.tables))

    def ending_at(self, tokens: Tokens) -> list[Integers]:
        """For each size from one up, the feature that ends at each token, or `ABSENT`."""
        numbers: NDArray[Any] = _word_numbers(tokens)
        features, first = [numbers], self.words
        for table, index in zip(self.tables, self.indexes, strict=True):
            numbers = index.find(self._keys(tokens, numbers))
            features.append(numbers + first * (numbers != ABSENT))
            first += len(table)
        return features

    def find(self, tokens: Tokens) -> tuple[NDArray[np.int32], Integers]:
        """The distinct features of each text, in a row, and the texts' bounds among them."""
        # A text's number and a feature make one integer, of 32 bits if it can, which sort faster.
        bits = len(self).bit_length()
        texts = np.arange(len(tokens) + 1) << bits
        texts = texts.astype(np.int32 if texts[-1] < 1 << 31 else np.int64)
        pairs = np.array(self.ending_at(tokens), texts.dtype)
        pairs |= texts[:-1].repeat(tokens.lengths)  # which leaves `ABSENT` as it is
        pairs = _frequent(pairs.ravel(), 1)
        pairs = pairs[pairs.searchsorted(texts[0]) :]
        return (pairs & (1 << bits) - 1).astype(np.int32), pairs.searchsorted(texts)

    def presence(self, tokens: Tokens) -> Presence:
        """`find` for any number of texts, a block at a time."""
        features, bounds = zip(*map_blocks(self.find, tokens), strict=True)
        starts = np.concatenate([[0], *map(np.diff, bounds)]).cumsum().astype(np.int32)
        return Presence(np.concatenate(features), starts, (len(tokens), len(self)))

    def strongest(self, strengths: NDArray[Any], share: float) -> tuple["Ngrams", Integers]:
        """All words, and that share of the n-grams with their prefixes; and their old numbers."""
        longer = strengths[self.words : len(self)]
        wanted = np.zeros(len(longer), bool)
        wanted[np.argsort(-longer, kind="stable")[: round(share * len(longer))]] = True
        masks = np.split(wanted, np.cumsum([len(table) for table in self.tables])[:-1])  # views
        for size in reversed(range(1, len(self.tables))):
            masks[size - 1][self.tables[size][masks[size]] // self.words] = True
        tables, numbers = [], np.arange(self.words)
        for table, mask in zip(self.tables, masks, strict=False):
            prefixes, last_words = np.divmod(table[mask], self.words)
            tables.append(numbers[prefixes] * self.words + last_words)
            numbers = mask.cumsum() - 1
        return Ngrams(self.words, tables), np.r_[: self.words, self.words + np.flatnonzero(wanted)]

    def arrays(self) -> dict[str, Integers]:
        """The tables, under the names that a saved model gives them."""
        return {f"keys.{size}": table for size, table in enumerate(self.tables, 2)}

    @classmethod
    def from_arrays(cls, words: int, longest: int, arrays: Mapping[str, Integers]) -> "Ngrams":
        """The n-grams whose `arrays` were saved."""
        return cls(words, [arrays[f"keys.{size}"] for size in range(2, longest + 1)])

    def _keys(self, tokens: Tokens, prefixes: NDArray[Any]) -> Integers:
        """The key of the n-gram that ends at each token; negative where there is none."""
        keys = np.full(len(prefixes), ABSENT)
        keys[1:] = prefixes[:-1] * np.int64(self.words) + tokens.ids[1:]
        keys[tokens.ids == UNKNOWN] = ABSENT
        keys[tokens.bounds[:-1][tokens.lengths > 0]] = ABSENT
        return keys


def count_by_class(present: Presence, labels: Integers, classes: int) -> NDArray[np.int32]:
    """`(classes, features)`: how many texts of each class have each n-gram."""
    size = present.shape[1]
    cells = (labels * size).repeat(np.diff(present.bounds)) + present.features
    counts = np.zeros(classes * size, np.int32)  # half the memory of `bincount`
    np.add.at(counts, cells, np.int32(1))
    return counts.reshape(classes, size)


def map_blocks(work: Callable[[Tokens], Result], tokens: Tokens) -> list[Result]:
    """Do `work` on the texts a block at a time, on several threads."""
    return side_by_side(work, tokens.blocks(_BLOCK))


def _word_numbers(tokens: Tokens) -> Integers:
    return np.where(tokens.ids == UNKNOWN, ABSENT, tokens.ids.astype(np.int64))


def _frequent(keys: NDArray[Any], min_count: int) -> NDArray[Any]:
    """The distinct keys that occur at least `min_count` times, sorted. Reorders `keys`."""
    keys.sort()
    candidates = keys[: max(len(keys) - min_count + 1, 0)]
    wanted: NDArray[Any] = candidates == keys[min_count - 1 :]
    wanted[1:] &= candidates[1:] != candidates[:-1]
    return candidates.compress(wanted)
