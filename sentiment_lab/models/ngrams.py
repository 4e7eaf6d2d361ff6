"""A linear model over the n-grams present in a text: what Naive Bayes and NBSVM both learn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.cache import Arrays
from sentiment_lab.models.classifier import Logits, TokenClassifier
from sentiment_lab.models.graphs.ngrams import distinct_features
from sentiment_lab.models.pruning import smallest
from sentiment_lab.models.sums import sum_rows
from sentiment_lab.settings import Count, Positive
from sentiment_lab.text.ngrams import Integers, Ngrams, Presence, map_blocks
from sentiment_lab.text.tokens import Tokens

if TYPE_CHECKING:
    from sentiment_lab.models.graphs.graph import Graph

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

    def graph(self, graph: "Graph") -> tuple[str, str]:
        """As `Exportable` has it."""
        ids, _, known = self.graph_inputs(graph)
        weights = np.pad(self.weights, [(0, 1), (0, 0)])  # `ABSENT` is the last row, of zeros
        sums = graph.sum_rows(weights, distinct_features(graph, self.ngrams, ids))
        return graph.Add(sums, self.bias.astype(np.float64)), known

    def pruned(self, texts: Sequence[str]) -> Self:
        """As `Prunable` has it."""
        return smallest(self, texts, type(self)._strongest)

    def _strongest(self, share: float) -> Self:
        ngrams, kept = self.ngrams.strongest(np.abs(self.weights).max(axis=1), share)
        return replace(self, ngrams=ngrams, weights=self.weights[kept])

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

    def solve(
        self, present: Presence, counts: Floats, labels: Integers, weights: Floats
    ) -> tuple[Floats, Floats]:
        """Weights `(features, classes)` and a bias.

        `counts` has each class's counts of the n-grams, and `weights` a weight for its rows.
        """
        raise NotImplementedError


def log_shares(counts: Floats) -> Floats:
    """The logarithm of each count's share of its row."""
    return np.log(counts / counts.sum(axis=-1, keepdims=True))
