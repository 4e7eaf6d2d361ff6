"""Telling which texts are the same but for case, spacing and punctuation."""

import string
import unicodedata
from collections.abc import Sequence

import numpy as np
import regex
from numpy.typing import NDArray

_LOWER = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_ASCII_NOISE = bytes(code for code in range(128) if not chr(code).isalnum())
_OTHER_NOISE = regex.compile(r"(?V1)[[\p{P}\p{Z}\p{Cc}\p{Cf}]--\p{ASCII}]+")


def near_keys(texts: Sequence[str]) -> NDArray[np.int64]:
    """A hash per text, equal for near-equal texts. Comparable only within one process."""
    return np.fromiter(
        (
            # A text of nothing but punctuation, such as ":)", equals only itself.
            hash((t if t.isascii() else _fold(t)).encode().translate(_LOWER, _ASCII_NOISE) or t)
            for t in texts
        ),
        np.int64,
        len(texts),
    )


def exact_keys(texts: Sequence[str]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, texts), np.int64, len(texts))


def first_equal(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each row, the first row with the same key."""
    if not len(keys):
        return keys
    order = np.argsort(keys)
    ordered = keys[order]
    is_new = np.append(True, ordered[1:] != ordered[:-1])
    firsts = np.empty_like(order)
    firsts[order] = np.minimum.reduceat(order, np.flatnonzero(is_new))[np.cumsum(is_new) - 1]
    return firsts


def occurs_in(keys: NDArray[np.int64], others: NDArray[np.int64]) -> NDArray[np.bool_]:
    """`np.isin` for hashes, at a fraction of its time."""
    if not len(others):
        return np.zeros(len(keys), bool)
    ordered = np.sort(others)
    return ordered[np.searchsorted(ordered[:-1], keys)] == keys


def _fold(text: str) -> str:
    # Punctuation goes first: what is left of most texts is already normal, which is quick to see.
    return unicodedata.normalize("NFKC", _OTHER_NOISE.sub("", text)).casefold()
