"""Telling which texts are the same but for case, spacing and punctuation."""

import hashlib
import string
import unicodedata
from collections.abc import Sequence

import numpy as np
import regex
from numpy.typing import NDArray

_LOWER = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_ASCII_NOISE = bytes(code for code in range(128) if not chr(code).isalnum())
_OTHER_NOISE = regex.compile(r"(?V1)[[\p{P}\p{Z}\p{Cc}\p{Cf}]--\p{ASCII}]+")


def copy_keys(texts: Sequence[str]) -> NDArray[np.int64]:
    """A number per text, equal for copies and near-copies. Comparable only within one call."""
    return _hashes(texts)


def text_hashes(texts: Sequence[str]) -> NDArray[np.int64]:
    """What `has_copy_among` needs to know these texts again, in any process and release."""
    return np.unique(_hashes(texts))


def has_copy_among(texts: Sequence[str], hashes: NDArray[np.int64]) -> NDArray[np.bool_]:
    """For each text, whether it or a near-copy is among those that `text_hashes` was given."""
    return occurs_in(_hashes(texts), hashes)


def _hashes(texts: Sequence[str]) -> NDArray[np.int64]:
    def bare(text: str) -> bytes:
        folded = (text if text.isascii() else _fold(text)).encode().translate(_LOWER, _ASCII_NOISE)
        return folded or text.encode()  # nothing but punctuation, such as ":)", equals only itself

    digests = b"".join(hashlib.blake2b(bare(text), digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, "<i8").astype(np.int64)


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
