"""`nn.LSTM` over a fixed number of positions at a time, to train in steady memory.

oneDNN builds and keeps a kernel for each new length. Over whole texts those lie scattered between
buffers of ever different sizes, which then cannot be reused, and the heap grows by gigabytes.
"""

import torch
from torch import Tensor, nn

CHUNK = 64


def lstm_states(layer: nn.Module, vectors: Tensor) -> Tensor:
    """`layer(vectors)[0]`, for an `nn.LSTM` that reads forwards with the batch first."""
    chunks, carried = [], None
    for part in vectors.split(CHUNK, dim=1):
        states, carried = layer(part, carried)
        chunks.append(states)
    return torch.cat(chunks, dim=1)
