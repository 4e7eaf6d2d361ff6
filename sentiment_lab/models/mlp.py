"""ReLU layers over a text's pooled vectors, or over all of them side by side."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from torch import Tensor, nn

from sentiment_lab.models.embedded import Embedded
from sentiment_lab.models.fast.dropout import Dropout
from sentiment_lab.models.pooling import Pooling, pool, pooled_dim
from sentiment_lab.settings import Count, Rate


class MLP(nn.Module):
    """Encodes a text with a multilayer perceptron."""

    def __init__(
        self,
        input_dim: int,
        hidden_sizes: Sequence[Count],
        length: Count,  # what "flatten" cuts or pads every text to
        pooling: Literal[Pooling, "flatten"] = "max_mean",
        dropout: Rate = 0.0,
    ) -> None:
        super().__init__()
        self.pooling, self.length = pooling, length
        inputs = length * input_dim if pooling == "flatten" else pooled_dim(pooling, input_dim)
        sizes = [inputs, *hidden_sizes]
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(sizes))
        self.dropout = Dropout(dropout)
        self.output_dim = sizes[-1]

    def forward(self, batch: Embedded) -> Tensor:
        if self.pooling == "flatten":
            features = batch.padded(0, self.length).vectors[:, : self.length].flatten(1)
        else:
            features = pool(self.pooling, batch.vectors, batch.lengths)
        for layer in self.layers:
            features = self.dropout(layer(features).relu())
        return features
