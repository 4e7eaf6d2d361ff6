"""Word n-grams as integers: an n-gram's key is its prefix's number and its last word's id."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.text.tokens import Tokens
from sentiment_lab.text.vocabulary import UNKNOWN

Integers = NDArray[np.int64]
T = TypeVar("T")

_ABSENT = -1
_BLOCK = 1 << 18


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
        numbers = list(map(_word_numbers, blocks))
        for size in range(2, longest + 1):
            keys = [ngrams._keys(*pair) for pair in zip(blocks, numbers, strict=True)]
            table = _frequent(np.concatenate([block[block >= 0] for block in keys]), min_count)
            ngrams.tables.append(table)
            if size < longest:
                numbers = [_look_up(table, block) for block in keys]
        return ngrams

    def __len__(self) -> int:
        return self.words + sum(map(len, self.tables))

    def find(self, tokens: Tokens) -> tuple[NDArray[np.int32], Integers]:
        """The distinct features of each text, in a row, and the texts' bounds among them."""
        owners = tokens.owners().astype(np.int64) << 32
        numbers, first = _word_numbers(tokens), self.words
        found = [(owners + numbers)[numbers >= 0]]
        for table in self.tables:
            numbers = _look_up(table, self._keys(tokens, numbers))
            found.append((owners + numbers)[numbers >= 0] + first)
            first += len(table)
        pairs = _frequent(np.concatenate(found), 1)
        return pairs.astype(np.int32), pairs.searchsorted(np.arange(len(tokens) + 1) << 32)

    def _keys(self, tokens: Tokens, prefixes: Integers) -> Integers:
        """The key of the n-gram that ends at each token; negative where there is none."""
        keys = np.full(len(prefixes), _ABSENT)
        keys[1:] = prefixes[:-1] * self.words + tokens.ids[1:]
        keys[tokens.ids == UNKNOWN] = _ABSENT
        keys[tokens.bounds[:-1][tokens.lengths > 0]] = _ABSENT
        return keys


def map_blocks(work: Callable[[Tokens], T], tokens: Tokens) -> list[T]:
    """NumPy sorts without Python's lock, so blocks of texts run side by side."""
    if len(tokens.ids) <= _BLOCK:
        return [work(tokens)]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(work, tokens.blocks(_BLOCK)))


def _word_numbers(tokens: Tokens) -> Integers:
    return np.where(tokens.ids == UNKNOWN, _ABSENT, tokens.ids.astype(np.int64))


def _frequent(keys: Integers, min_count: int) -> Integers:
    """The distinct keys that occur at least `min_count` times, sorted. Reorders `keys`."""
    keys.sort()
    candidates = keys[: max(len(keys) - min_count + 1, 0)]
    wanted: NDArray[Any] = candidates == keys[min_count - 1 :]
    wanted[1:] &= candidates[1:] != candidates[:-1]
    return candidates[wanted]


def _look_up(table: Integers, keys: Integers) -> Integers:
    """Each key's position in the table. Searching in sorted order is kind to the cache."""
    positions = np.full(len(keys), _ABSENT)
    if len(table):
        order = np.flatnonzero(keys >= 0)
        order = order[keys[order].argsort()]
        wanted = keys[order]
        nearest = table.searchsorted(wanted).clip(max=len(table) - 1)
        positions[order] = np.where(table[nearest] == wanted, nearest, _ABSENT)
    return positions
