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

from sentiment_lab.models.embedded import Embedded
from sentiment_lab.models.pooling import max_over_time

_WINDOWS_AT_ONCE = 4096  # their answers stay in the processor's cache


def window_max(layer: nn.Conv1d, batch: Embedded, counts: Tensor) -> Tensor:
    """The maximum of `layer(batch.vectors)` over each text's first `counts` windows."""
    (width,), (stride,), dim = layer.kernel_size, layer.stride, batch.rows.shape[1]
    starts = torch.arange(0, batch.index.shape[1] - width + 1, stride)
    # The first window stands in for those over padding: a repeat cannot change a maximum.
    starts = starts * (torch.arange(len(starts)) < counts[:, None])
    starts += torch.arange(len(counts))[:, None] * batch.index.shape[1]
    windows = _windows(batch.index[..., None], starts, width)
    ratios = _windows(batch.ratios_or_empty, starts, width)
    ratio_taps = layer.weight[:, dim:].permute(2, 1, 0).flatten(0, 1)
    return (
        _WindowMax.apply(batch.rows, layer.weight[:, :dim], ratio_taps, windows, ratios)
        + layer.bias
    )


def _windows(values: Tensor, starts: Tensor, width: int) -> Tensor:
    """`(batch, length, size)` to `(batch, windows, width * size)`; `starts` count through all."""
    texts, length, size = values.shape
    every = values.contiguous().as_strided((texts * length - width + 1, width * size), (size, 1))
    return every.index_select(0, starts.flatten()).view(*starts.shape, width * size)


class _WindowMax(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, rows: Tensor, weight: Tensor, ratio_taps: Tensor, windows: Tensor, ratios: Tensor
    ) -> Tensor:
        filters, dim, width = weight.shape
        taps = weight.permute(2, 0, 1).reshape(width * filters, dim)
        table = (rows @ taps.T).view(-1, filters)  # one row per word and place in the window
        learning, texts = any(ctx.needs_input_grad), max(_WINDOWS_AT_ONCE // windows.shape[1], 2)
        best, winners = [], []
        for block, block_ratios in zip(windows.split(texts), ratios.split(texts), strict=True):
            bags = (block * width + torch.arange(width)).reshape(-1, width)
            answers = F.embedding_bag(bags, table, mode="sum")
            answers.addmm_(block_ratios.flatten(0, 1), ratio_taps)
            answers = answers.view(len(block), -1, filters)
            if learning:
                value, where = max_over_time(answers)
                winners.append(where)
            best.append(value if learning else answers.amax(dim=1))
        if learning:
            # Whole rows at a time, which is faster than `pick`.
            won = torch.cat(winners) + torch.arange(len(windows))[:, None] * windows.shape[1]
            words, ratios = (_windows(part, won, 1) for part in (windows, ratios))
            ctx.save_for_backward(rows, taps, words.permute(2, 1, 0).flatten(0, 1), ratios)
        return torch.cat(best)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        rows, taps, words, ratios = ctx.saved_tensors  # words: (taps, batch), the row under each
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
        grad_weight = grad_taps.view(-1, filters, taps.shape[1]).permute(1, 2, 0)
        return grad_rows, grad_weight, (grad[..., None] * ratios).sum(dim=0).T, None, None


def _by_row(words: Tensor, rows: int) -> tuple[Tensor, Tensor]:
    """The positions of `words` grouped by value, and where each value's group starts."""
    # NumPy sorts small integers by counting, several times faster than torch.
    order = words.numpy().astype(np.min_scalar_type(rows)).argsort(kind="stable")
    sizes = words.bincount(minlength=rows)
    return torch.from_numpy(order), sizes.cumsum(0) - sizes
