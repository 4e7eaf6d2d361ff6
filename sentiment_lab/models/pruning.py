"""Dropping the rows of a classifier's tables that hardly move its answers."""

from collections.abc import Callable, Sequence
from typing import Protocol, Self, TypeVar, runtime_checkable

import numpy as np

from sentiment_lab.models.classifier import TokenClassifier

Pruned = TypeVar("Pruned", bound=TokenClassifier)

_SHARES = (0.05, 0.1, 0.2, 0.35, 0.5, 0.7)
_TEXTS_TO_JUDGE = 200
# Of the logits' spread between texts. That is a four-hundredth of their variance.
_HARMLESS = 0.05


@runtime_checkable
class Prunable(Protocol):
    """A classifier with tables of which some rows may not be needed."""

    def pruned(self, texts: Sequence[str]) -> Self:
        """A smaller one that gives these held-out texts nearly the same logits."""


def smallest(
    classifier: Pruned, texts: Sequence[str], *ways: Callable[[Pruned, float], Pruned]
) -> Pruned:
    """Take each way as far as is harmless. A way keeps the given share of one table."""
    if len(texts) < _TEXTS_TO_JUDGE:
        return classifier
    tokens = classifier.encode(texts)
    logits = classifier.token_logits(tokens)
    allowed = _HARMLESS**2 * logits.var(axis=0).sum()

    def harmless(candidate: Pruned) -> bool:
        return bool(
            np.square(candidate.token_logits(tokens) - logits).sum(axis=1).mean() <= allowed
        )

    for way in ways:
        candidates = (way(classifier, share) for share in _SHARES)
        classifier = next(filter(harmless, candidates), classifier)
    return classifier
