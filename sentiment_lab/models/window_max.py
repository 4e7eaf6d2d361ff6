"""A convolution and its maximum over time, without multiplying at every position.

A filter's answer to a window is the sum of its answers to the window's words, so each distinct
word is projected once and windows only add rows. Only the winning window of each text and filter
has a gradient, so the backward pass touches nothing else.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sentiment_lab.models.pooling import max_over_time

_WINDOWS_AT_ONCE = 4096  # their answers stay in the processor's cache


def window_max(layer: nn.Conv1d, rows: Tensor, index: Tensor, counts: Tensor) -> Tensor:
    """The maximum of `layer(rows[index])` over each text's first `counts` windows."""
    windows = index.unfold(1, layer.kernel_size[0], layer.stride[0])  # (batch, windows, width)
    # The first window stands in for those over padding: a repeat cannot change a maximum.
    real = torch.arange(windows.shape[1])[:, None] < counts[:, None, None]
    return _WindowMax.apply(rows, layer.weight, windows.where(real, windows[:, :1])) + layer.bias


class _WindowMax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, windows: Tensor) -> Tensor:
        filters, dim, width = weight.shape
        taps = weight.permute(2, 0, 1).reshape(width * filters, dim)
        table = (rows @ taps.T).view(-1, filters)  # one row per word and place in the window
        learning = any(ctx.needs_input_grad)
        best, winners = [], []
        for block in windows.split(max(_WINDOWS_AT_ONCE // windows.shape[1], 2)):
            bags = (block * width + torch.arange(width)).reshape(-1, width)
            answers = F.embedding_bag(bags, table, mode="sum").view(len(block), -1, filters)
            if learning:
                value, where = max_over_time(answers)
                winners.append(where)
            best.append(value if learning else answers.amax(dim=1))
        if learning:
            words = windows[torch.arange(len(windows))[:, None], torch.cat(winners)]
            ctx.save_for_backward(rows, taps, words.permute(2, 1, 0).flatten(0, 1))
        return torch.cat(best)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor, None]:
        rows, taps, words = ctx.saved_tensors  # words: (taps, batch), the row under each tap
        rows, taps = rows.detach(), taps.detach()  # else embedding_bag prepares its own backward
        texts, filters = grad.shape
        shares = grad.T.repeat(len(taps) // filters, 1)  # (taps, batch)
        grad_taps = F.embedding_bag(words, rows, mode="sum", per_sample_weights=shares)
        grad_rows = None
        if ctx.needs_input_grad[0]:
            order, starts = _by_row(words.flatten(), len(rows))
            grad_rows = F.embedding_bag(
                order // texts, taps, starts, mode="sum", per_sample_weights=shares.flatten()[order]
            )
        return grad_rows, grad_taps.view(-1, filters, taps.shape[1]).permute(1, 2, 0), None


def _by_row(words: Tensor, rows: int) -> tuple[Tensor, Tensor]:
    """The positions of `words` grouped by value, and where each value's group starts."""
    # NumPy sorts small integers by counting, several times faster than torch.
    order = words.numpy().astype(np.min_scalar_type(rows)).argsort(kind="stable")
    sizes = words.bincount(minlength=rows)
    return torch.from_numpy(order), sizes.cumsum(0) - sizes
