"""From one vector per position to one per text, reading only the real positions."""

from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional as F

from sentiment_lab.models.embedded import mask_of, pick

Pooling = Literal["max", "mean", "max_mean"]
RecurrentPooling = Literal["last", "max", "mean", "max_mean"]


def pooled_dim(pooling: RecurrentPooling, dim: int) -> int:
    """How wide vectors of `dim` are after pooling."""
    return 2 * dim if pooling == "max_mean" else dim


def pool(pooling: RecurrentPooling, states: Tensor, lengths: Tensor) -> Tensor:
    """`(batch, length, dim)` to `(batch, pooled_dim)`."""
    if pooling == "last":
        return pick(states, lengths[:, None] - 1)[:, 0]
    mask = mask_of(lengths, states.shape[1])
    pooled = []
    if "max" in pooling:
        with torch.no_grad():
            winners = argmax_over_time(states + mask[..., None].to(states.dtype).log())
        pooled.append(states.gather(1, winners[:, None])[:, 0])
    if "mean" in pooling:
        shares = mask.to(states.dtype) / lengths[:, None]
        pooled.append((shares[:, None] @ states)[:, 0])
    return torch.cat(pooled, dim=1)


def argmax_over_time(values: Tensor) -> Tensor:
    """For each text and dimension, the position of the largest value."""
    if torch.jit.is_tracing() or torch.compiler.is_compiling():
        return values.argmax(dim=1)
    return max_over_time(values)[1]


def max_over_time(values: Tensor) -> tuple[Tensor, Tensor]:
    """`values.max(dim=1)`, by way of image pooling, whose CPU kernel is vectorised."""
    image = values[:, None].permute(0, 3, 1, 2)  # (batch, dim, 1, length), channels last
    best, where = F.max_pool2d(image, (1, values.shape[1]), return_indices=True)
    return best.flatten(1), where.flatten(1)
