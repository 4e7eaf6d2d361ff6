"""Convolutions of several widths over the word vectors, pooled over time (Kim, 2014)."""

from collections.abc import Sequence
from typing import Annotated

import torch
from annotated_types import MinLen
from torch import Tensor, nn

from sentiment_lab.models.embedded import Embedded
from sentiment_lab.models.fast.dropout import Dropout
from sentiment_lab.models.fast.window_max import window_max
from sentiment_lab.models.pooling import Pooling, pool, pooled_dim
from sentiment_lab.settings import Count, Natural, Rate


class CNN(nn.Module):
    """Encodes a text by how strongly each filter answers to its windows of words."""

    def __init__(
        self,
        input_dim: int,
        kernel_sizes: Annotated[Sequence[Count], MinLen(1)],
        num_filters: Count,
        stride: Count = 1,
        padding: Natural | None = None,  # zeros at each end; None is half of each kernel
        pooling: Pooling = "max",
        dropout: Rate = 0.0,
    ) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            nn.Conv1d(input_dim, num_filters, width, stride) for width in kernel_sizes
        )
        self.padding, self.pooling = padding, pooling
        self.dropout = Dropout(dropout)
        self.output_dim = len(kernel_sizes) * pooled_dim(pooling, num_filters)
        if pooling == "max":
            self.scoring_budget = 1 << 19  # a larger batch has fewer distinct words per token

    def forward(self, batch: Embedded) -> Tensor:
        features = [self._convolve(layer, batch) for layer in self.convolutions]
        return self.dropout(torch.cat(features, dim=1))

    def margins(self, layer: nn.Conv1d) -> tuple[int, int]:
        """The zeros before and after a batch. A text shorter than the kernel gets one window."""
        (width,) = layer.kernel_size
        padding = width // 2 if self.padding is None else self.padding
        return padding, max(padding, width - 1 - padding)

    def _convolve(self, layer: nn.Module, batch: Embedded) -> Tensor:
        assert isinstance(layer, nn.Conv1d)
        (width,), (stride,) = layer.kernel_size, layer.stride
        before, after = self.margins(layer)
        windows = (batch.lengths + 2 * before - width).clamp(min=0) // stride + 1
        padded = batch.padded(before, after)
        if self.pooling == "max" and batch.on_plain_cpu:
            return window_max(layer, padded, windows).relu()
        vectors = padded.vectors.transpose(1, 2)  # (batch, dim, length)
        return pool(self.pooling, layer(vectors).relu().transpose(1, 2), windows)
