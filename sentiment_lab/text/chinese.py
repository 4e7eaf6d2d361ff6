"""Cutting out Chinese characters in NumPy, so that Python only ever sees the distinct ones."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .tokens import Tokens

_FIRST, _LAST, _PUNCTUATION = "一", "鿿", "，。！？、；：（）“”…～"
CHINESE = f"{_FIRST}-{_LAST}{_PUNCTUATION}"  # for a regular expression's brackets

_CODES = 1 << 16  # all of those lie below this
_IS_CHINESE = np.zeros(_CODES, bool)
_IS_CHINESE[ord(_FIRST) : ord(_LAST) + 1] = _IS_CHINESE[list(map(ord, _PUNCTUATION))] = True
_SPACE = ord(" ")


def has_much_chinese(chunks: Sequence[str]) -> bool:
    """Whether `cut_out_characters` saves more time than it takes, by every hundredth character."""
    sample = _is_chinese(_codes("".join(chunks)[::100]))
    return int(sample.sum()) > max(len(sample) // 4, 5)


def cut_out_characters(chunks: Sequence[str]) -> Tokens:
    """Each chunk's Chinese characters one by one, and the runs of other characters between them.

    One stays in a run if its neighbour is neither Chinese nor ASCII, since that may be its mark.
    """
    codes = _codes(" ".join(["", *chunks, ""]))
    alone = _is_chinese(codes)
    harmless = alone | (codes < 128)
    alone[1:-1] &= harmless[:-2] & harmless[2:]
    rest = np.where(alone, _SPACE, codes)
    runs = Tokens.collect([rest.tobytes().decode("utf-32-le").split()])
    in_run = rest != _SPACE
    starts = np.flatnonzero(in_run[1:] > in_run[:-1]) + 1

    # A character goes by its code, and a run by a number beyond those.
    numbers = np.where(alone, codes, 0)
    numbers[starts] = _CODES + runs.ids
    places = np.flatnonzero(numbers > 0)
    distinct, ids = _numbered(numbers[places], _CODES + len(runs.words))
    words = [chr(n) if n < _CODES else runs.words[n - _CODES] for n in distinct.tolist()]
    return Tokens(words, ids, places.searchsorted(np.flatnonzero(codes == _SPACE)))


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
