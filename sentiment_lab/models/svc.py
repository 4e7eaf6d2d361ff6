"""A support vector classifier with a Gaussian kernel over a text's mean word vector."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.cache import Arrays
from sentiment_lab.models.classifier import Logits, TokenClassifier
from sentiment_lab.models.sums import sum_rows
from sentiment_lab.settings import Positive
from sentiment_lab.text.tokens import Tokens
from sentiment_lab.text.vocabulary import PADDING

if TYPE_CHECKING:
    from sentiment_lab.models.graphs.graph import Graph

Floats = NDArray[np.float32]

_ARRAYS = ("vectors", "centre", "spread", "supports", "weights", "bias")


@dataclass
class KernelClassifier(TokenClassifier):
    """A fitted `model=svc`: it weighs a text's closeness to each support vector."""

    vectors: Floats  # (vocabulary, dim)
    centre: Floats  # (dim,); with `spread`, it standardises the means
    spread: Floats
    supports: Floats  # (supports, dim)
    weights: Floats  # (supports, classes)
    bias: Floats
    gamma: float

    def token_logits(self, tokens: Tokens) -> Logits:
        points = (mean_vectors(self.vectors, tokens) - self.centre) / self.spread
        # Double precision: thousands of terms nearly cancel, and batching must not show.
        supports = self.supports.astype(np.float64)
        norms, logits = (supports**2).sum(axis=1), []
        for block in np.array_split(points.astype(np.float64), len(points) // 256 + 1):
            distances = (block**2).sum(axis=1, keepdims=True) - 2 * block @ supports.T + norms
            logits.append(np.exp(-self.gamma * distances) @ self.weights + self.bias)
        return np.concatenate(logits, dtype=np.float32)

    def graph(self, graph: "Graph") -> tuple[str, str]:
        """As `Exportable` has it."""
        ids, lengths, known = self.graph_inputs(graph)
        centre, spread, supports, weights, bias = (
            graph.cast(getattr(self, name), np.float64) for name in _ARRAYS[1:]
        )
        vectors = self.vectors.copy()
        vectors[PADDING] = 0
        counts = graph.cast(graph.Unsqueeze(lengths, [1]), np.float64)
        means = graph.Div(graph.sum_rows(vectors, ids), counts)
        points = graph.Div(graph.Sub(means, centre), spread)
        norms = graph.Add(
            graph.ReduceSumSquare(points, [1]), graph.ReduceSumSquare(supports, [1], keepdims=0)
        )
        distances = graph.Sub(
            norms, graph.MatMul(points, graph.Transpose(graph.Mul(supports, 2.0)))
        )
        closeness = graph.Exp(graph.Mul(distances, -float(self.gamma)))
        return graph.Add(graph.MatMul(closeness, weights), bias), known

    def word_vectors(self) -> Floats:
        return self.vectors

    def state(self) -> tuple[dict[str, Any], Arrays]:
        return {"gamma": self.gamma}, {name: getattr(self, name) for name in _ARRAYS}

    @classmethod
    def fields_from(
        cls, settings: dict[str, Any], arrays: Arrays, allow_code: Path | None
    ) -> dict[str, Any]:
        return settings | arrays


def mean_vectors(vectors: Floats, tokens: Tokens) -> Floats:
    """The mean of each text's word vectors."""
    sums = [sum_rows(vectors, block.ids, block.bounds) for block in tokens.blocks(1 << 13)]
    return np.divide(np.concatenate(sums), tokens.lengths.clip(1)[:, None], dtype=np.float32)


@dataclass(frozen=True)
class SVC:
    """The settings of `model=svc`."""

    C: Positive
    gamma: Positive  # the Gaussian kernel's sharpness, in units of 1 / dimensions
