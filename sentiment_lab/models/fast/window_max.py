"""A convolution and its maximum over time, without multiplying at every position.

A filter's answer to a window is the sum of its answers to the window's words, so each distinct
word is projected once and windows only add rows. Only the winning window of each text and filter
has a gradient, so the backward pass touches nothing else.

A tap is one filter's weights for one place in the window. Positions are counted in NumPy, whose
small operations cost a fraction of torch's.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from sentiment_lab.models.embedded import Embedded
from sentiment_lab.models.fast.onednn import project
from sentiment_lab.models.pooling import max_over_time

_WINDOWS_AT_ONCE = 4096  # their answers stay in the processor's cache


def window_max(layer: nn.Conv1d, batch: Embedded, counts: Tensor) -> Tensor:
    """The maximum of `layer(batch.vectors)` over each text's first `counts` windows."""
    inputs = batch.index.numpy(), batch.ratios_or_empty, counts.numpy(), layer.stride[0]
    return _WindowMax.apply(batch.rows, layer.weight, *inputs) + layer.bias


class _WindowMax(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        rows: Tensor,
        weight: Tensor,
        index: NDArray[Any],
        ratios: Tensor,
        counts: NDArray[Any],
        stride: int,
    ) -> Tensor:
        (filters, _, width), dim = weight.shape, rows.shape[1]
        taps = weight[:, :dim].permute(2, 0, 1).reshape(width * filters, dim)
        ratio_taps = weight[:, dim:].permute(2, 1, 0).flatten(0, 1)
        # One row per word and place, and a spare one that makes a window over padding lose.
        table = project(rows, taps).view(-1, filters)
        table[-1] = -torch.inf
        ratios = ratios.unfold(1, width, stride).mT.flatten(2)  # (batch, windows, width * size)
        if learning := any(ctx.needs_input_grad):
            ratios = ratios.contiguous()  # once, for both passes
        texts, windows, _ = ratios.shape
        bags = np.empty((texts, windows, width), np.int32)
        for place in range(width):
            bags[..., place] = index[:, place::stride][:, :windows] * width + place
        bags[np.arange(windows) >= counts[:, None], 0] = len(table) - 1

        best, winners = [], []
        for start in range(0, texts, step := max(_WINDOWS_AT_ONCE // windows, 2)):
            block = torch.from_numpy(bags[start : start + step].reshape(-1, width))
            answers = F.embedding_bag(block, table, mode="sum")
            answers.addmm_(ratios[start : start + step].flatten(0, 1), ratio_taps)
            answers = answers.view(-1, windows, filters)
            if learning:
                value, where = max_over_time(answers)
                winners.append(where.numpy())
            best.append(value if learning else answers.amax(dim=1))
        if learning:
            ctx.save_for_backward(rows, taps, ratios)
            ctx.index, ctx.winners, ctx.stride = index, np.concatenate(winners), stride
        return torch.cat(best)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        rows, taps, ratios = (part.detach() for part in ctx.saved_tensors)
        filters, (_, windows, _), length = grad.shape[1], ratios.shape, ctx.index.shape[1]
        places = np.arange(len(taps) // filters)[:, None]
        # ReLU and dropout leave many of the winners without a gradient.
        by_filter = grad.numpy().T.ravel()
        live = np.flatnonzero(by_filter != 0)
        (owners, texts), shares = np.divmod(live, len(grad)), by_filter[live]
        won = ctx.winners[texts, owners]
        by_ratio = _sums(ratios.flatten(0, 1), texts * windows + won, shares, owners, filters)

        words = ctx.index.take(texts * length + won * ctx.stride + places).ravel()
        tap, shares = (places * filters + owners).ravel(), np.tile(shares, len(places))
        by_word = _sums(rows, words, shares, tap, len(taps))
        grad_weight = torch.cat(
            [
                by_word.view(len(places), filters, -1).permute(1, 2, 0),
                by_ratio.unflatten(1, (len(places), ratios.shape[2] // len(places))).mT,
            ],
            dim=1,
        )
        grad_rows = None
        if ctx.needs_input_grad[0]:
            # NumPy sorts small integers by counting, several times faster than torch.
            order = words.astype(np.min_scalar_type(len(rows))).argsort(kind="stable")
            grad_rows = _sums(taps, tap[order], shares[order], words, len(rows))
        return grad_rows, grad_weight, None, None, None, None


def _sums(
    table: Tensor, picks: NDArray[Any], shares: NDArray[Any], groups: NDArray[Any], count: int
) -> Tensor:
    """For each of `count` groups, the sum of its picked rows by their shares.

    The picks lie group after group, and `groups` says how often each group occurs.
    """
    if not table.numel():
        return table.new_empty(count, 0)
    sizes = np.bincount(groups, minlength=count)
    picked, starts, weights = map(torch.from_numpy, (picks, sizes.cumsum() - sizes, shares))
    return F.embedding_bag(picked, table, starts, mode="sum", per_sample_weights=weights)
