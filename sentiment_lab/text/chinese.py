"""Cutting out Chinese characters in NumPy, so that Python only ever sees the distinct ones."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .tokens import Tokens

_FIRST, _LAST, _PUNCTUATION = "一", "鿿", "，。！？、；：（）“”…～"
CHINESE = f"{_FIRST}-{_LAST}{_PUNCTUATION}"  # for a regular expression's brackets

_CODES = 1 << 16  # all of those lie below this
_IS_CHINESE = np.zeros(_CODES, bool)
_IS_CHINESE[ord(_FIRST) : ord(_LAST) + 1] = _IS_CHINESE[list(map(ord, _PUNCTUATION))] = True


def has_much_chinese(texts: Sequence[str]) -> bool:
    """Whether `cut_characters` saves more time than it takes, by a sample of the characters."""
    sample = _is_chinese(_codes("".join(texts[:: len(texts) // 500 + 1])[::100]))
    return int(sample.sum()) > max(len(sample) // 4, 5)


def cut_characters(texts: Sequence[str], split: Callable[[str], list[str]]) -> Tokens:
    """Each Chinese character is a token, and `split` cuts the runs of other characters.

    One stays in a run if its neighbour is neither Chinese nor ASCII, since that may be its mark.
    It may then stand twice among the words.
    """
    joined, gaps = " ".join(["", *texts, ""]), np.cumsum([0, *(len(text) + 1 for text in texts)])
    codes = _codes(joined)
    alone = _is_chinese(codes)
    harmless = alone | (codes < 128)
    alone[1:-1] &= harmless[:-2] & harmless[2:]
    in_run = ~alone
    in_run[gaps] = False
    starts, ends = (np.flatnonzero(np.diff(in_run)) + 1).reshape(-1, 2).T
    runs = Tokens.collect([map(joined.__getitem__, map(slice, starts.tolist(), ends.tolist()))])
    pieces = replace(runs, bounds=np.arange(len(starts) + 1)).flat_map(split)

    # A character goes by its code, and a piece of a run by a number beyond those.
    places = np.flatnonzero(alone)
    among = places.searchsorted(starts).repeat(pieces.lengths)
    numbers = np.insert(codes[places], among, _CODES + pieces.ids)
    distinct, ids = _numbered(numbers, _CODES + len(pieces.words))
    words = [chr(n) if n < _CODES else pieces.words[n - _CODES] for n in distinct.tolist()]
    return Tokens(words, ids, places.searchsorted(gaps) + pieces.bounds[starts.searchsorted(gaps)])


def _codes(text: str) -> NDArray[np.int32]:
    return np.frombuffer(text.encode("utf-32-le"), "<i4")


def _is_chinese(codes: NDArray[np.int32]) -> NDArray[np.bool_]:
    return _IS_CHINESE.take(codes, mode="clip")


def _numbered(values: NDArray[np.int32], limit: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The distinct values, all below `limit`, as they first occur; and each one's place there."""
    firsts = np.full(limit, len(values))
    np.minimum.at(firsts, values, np.arange(len(values)))
    distinct = values[np.sort(firsts[firsts < len(values)])]
    ids = np.empty(limit, np.int32)
    ids[distinct] = np.arange(len(distinct))
    return distinct, ids.take(values)
