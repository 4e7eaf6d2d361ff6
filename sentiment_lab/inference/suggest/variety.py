"""Choosing a few texts that stand for many, so that no two labels teach the same."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sentiment_lab.models.classifier import Classifier
from sentiment_lab.text.tokens import Tokens

_COMPARED_AT_ONCE = 1_500  # texts; time and memory grow with the square of this


def varied(
    classifier: Classifier, texts: Sequence[str], worth: NDArray[Any], count: int
) -> list[int]:
    """The positions of `count` texts, such that those of most `worth` have one like them."""
    parts = ceil(len(texts) / _COMPARED_AT_ONCE)
    chosen: list[int] = []
    for part in range(parts):
        rows = np.arange(part, len(texts), parts)
        similarity = _similarity(classifier, list(texts[part::parts]))
        chosen += rows[_cover(similarity, worth[rows], len(range(part, count, parts)))].tolist()
    return chosen


def _cover(similarity: NDArray[Any], worth: NDArray[Any], count: int) -> list[int]:
    """Greedy facility location: next comes the text that is like most of those not yet covered."""
    covered, chosen = np.zeros(len(worth), np.float32), list[int]()
    for _ in range(min(count, len(worth))):
        gains = worth * ((similarity - covered).clip(0) @ worth.astype(np.float32))
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, similarity[chosen[-1]])
    return chosen


def _similarity(classifier: Classifier, texts: list[str]) -> NDArray[np.float32]:
    """The cosine of each pair, seen from the middle of all, so that what they share is left out."""
    if callable(encode := getattr(classifier, "vectors", None)):  # as a pretrained encoder has
        vectors = encode(texts)
        products = vectors.astype(np.float64) @ vectors.T
    else:
        vectors = tf_idf(texts)
        products = (vectors @ vectors.T).toarray()
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    lengths = np.sqrt(products.diagonal().clip(1e-12))
    return (products / np.outer(lengths, lengths)).astype(np.float32)


def tf_idf(texts: Sequence[str]) -> csr_array:
    """Unit vectors over runs of characters, which serve languages with and without spaces alike.

    They are those of scikit-learn's `char_wb`, which takes a second to import and cuts every copy
    of a word anew.
    """
    runs = Tokens.collect(text[:2_000].lower().split() for text in texts).flat_map(_runs)
    counts = csr_array((np.ones(len(runs.ids)), runs.ids, runs.bounds))
    counts.sum_duplicates()
    rarity = 1 + np.log((1 + len(texts)) / (1 + np.bincount(counts.indices)))
    counts.data = (1 + np.log(counts.data)) * rarity[counts.indices]
    counts.data /= np.sqrt(counts.power(2).sum(axis=1)).repeat(np.diff(counts.indptr))
    return counts


def _runs(word: str) -> list[str]:
    word = f" {word} "
    return [word[at : at + size] for size in (2, 3, 4) for at in range(len(word) - size + 1)]
