"""Recurrent encoders, without packed sequences.

Padding is on the right, so a forward layer's states at real positions never see it. The backward
direction is a second forward layer that reads each text reversed within its own length.
"""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from sentiment_lab.models.embedded import Embedded, pick
from sentiment_lab.models.fast.dropout import Dropout
from sentiment_lab.models.fast.gru_steps import gru_states
from sentiment_lab.models.fast.lstm_chunks import lstm_states
from sentiment_lab.models.pooling import RecurrentPooling, pool, pooled_dim
from sentiment_lab.settings import Count, Rate


class Recurrent(nn.Module):
    """An encoder of stacked recurrent layers, whose states are pooled into one vector."""

    layer_type: ClassVar[type[nn.GRU | nn.LSTM]]

    def __init__(
        self,
        input_dim: int,
        hidden_size: Count,
        num_layers: Count = 1,
        bidirectional: bool = True,
        pooling: RecurrentPooling = "max_mean",
        dropout: Rate = 0.0,
    ) -> None:
        super().__init__()
        self.directions = 2 if bidirectional else 1
        width = self.directions * hidden_size
        self.layers = nn.ModuleList(
            nn.ModuleList(
                self.layer_type(inputs, hidden_size, batch_first=True)
                for _ in range(self.directions)
            )
            for inputs in [input_dim] + [width] * (num_layers - 1)
        )
        self.pooling = pooling
        self.dropout = Dropout(dropout)
        self.output_dim = pooled_dim(pooling, width)

    def forward(self, batch: Embedded) -> Tensor:
        """`(batch, output_dim)`."""
        steps = torch.arange(batch.index.shape[1], device=batch.index.device)
        mirror = (batch.lengths[:, None] - 1 - steps).where(batch.mask, steps)
        states = self._read(self.layers[0], batch, mirror)
        for layer in self.layers[1:]:
            states = self._read(layer, self._as_input(states, mirror, batch.lengths), mirror)
        # Pooling ignores order, so the backward states can stay reversed.
        return self.dropout(torch.cat([pool(self.pooling, s, batch.lengths) for s in states], 1))

    def _read(self, layer: Any, batch: Embedded, mirror: Tensor) -> list[Tensor]:
        """The states `(batch, length, hidden)` of each direction, in its own reading order."""
        sides = [batch, batch.reordered(mirror)][: self.directions]
        if self.layer_type is nn.GRU and batch.on_plain_cpu:
            return gru_states(layer, sides)
        pairs = zip(layer, sides, strict=True)
        if self.layer_type is nn.LSTM and self.training and batch.rows.is_cpu:
            return [lstm_states(direction, side.vectors) for direction, side in pairs]
        return [direction(side.vectors)[0] for direction, side in pairs]

    def _as_input(self, states: list[Tensor], mirror: Tensor, lengths: Tensor) -> Embedded:
        # No size here comes from the states' length: the ONNX exporter takes that for a constant.
        backward = [pick(side, mirror) for side in states[1:]]
        rows = self.dropout(torch.cat([states[0], *backward], dim=2))
        rows = rows.reshape(-1, rows.shape[2])
        index = torch.arange(mirror.numel(), device=rows.device).view_as(mirror)
        return Embedded(rows, index, lengths)
