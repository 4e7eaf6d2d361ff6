"""Dropout that draws a quarter as many random numbers."""

import torch
from torch import Tensor, nn

_LEVELS = 1 << 16


class Dropout(nn.Dropout):
    """`nn.Dropout`, whose draws on a CPU would take a tenth of a small network's step.

    Each 64-bit draw decides four values, so the rate is rounded to one part in 65,536.
    """

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and 0 < self.p < 1 and input.is_cpu):
            return super().forward(input)
        draws = torch.empty(-(-input.numel() // 4), dtype=torch.int64).random_(-(1 << 63), None)
        levels = draws.view(torch.int16)[: input.numel()].view(input.shape)
        kept = levels.float().ge_(round(self.p * _LEVELS) - _LEVELS // 2)
        return input * kept.div_(1 - self.p).to(input.dtype)
