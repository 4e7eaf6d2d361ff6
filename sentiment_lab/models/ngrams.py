"""A linear model over the n-grams present in a text: what Naive Bayes and NBSVM both learn."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.cache import Arrays
from sentiment_lab.models.classifier import Logits, TokenClassifier
from sentiment_lab.models.sums import sum_rows
from sentiment_lab.settings import Count, Positive
from sentiment_lab.text.ngrams import Integers, Ngrams, Presence, map_blocks
from sentiment_lab.text.tokens import Tokens

Floats = NDArray[Any]


@dataclass
class NgramClassifier(TokenClassifier):
    """Adds up the weights of the n-grams that a text has."""

    ngrams: Ngrams
    weights: NDArray[np.float32]  # (features, classes)
    bias: NDArray[np.float32]

    def token_logits(self, tokens: Tokens) -> Logits:
        return np.concatenate(map_blocks(self._block_logits, tokens))

    def _block_logits(self, tokens: Tokens) -> Logits:
        features, bounds = self.ngrams.find(tokens)
        return sum_rows(self.weights, features, bounds) + self.bias

    def state(self) -> tuple[dict[str, Any], Arrays]:
        settings = {"words": self.ngrams.words, "longest": self.ngrams.longest}
        return settings, {"weights": self.weights, "bias": self.bias, **self.ngrams.arrays()}

    @classmethod
    def fields_from(
        cls, settings: dict[str, Any], arrays: Arrays, allow_code: Path | None
    ) -> dict[str, Any]:
        ngrams = Ngrams.from_arrays(settings["words"], settings["longest"], arrays)
        return {"ngrams": ngrams, "weights": arrays["weights"], "bias": arrays["bias"]}


@dataclass(frozen=True)
class NgramModel:
    """The settings of a way to learn an `NgramClassifier`."""

    ngrams: Count  # the longest, in tokens
    alpha: Positive  # added to every count

    libraries: ClassVar[tuple[str, ...]] = ()  # those that `solve` imports

    def solve(self, present: Presence, labels: Integers, weights: Floats) -> tuple[Floats, Floats]:
        """Weights `(features, classes)` and a bias, given a weight for each class's rows."""
        raise NotImplementedError


def log_shares(counts: Floats) -> Floats:
    """The logarithm of each count's share of its row."""
    return np.log(counts / counts.sum(axis=-1, keepdims=True))
