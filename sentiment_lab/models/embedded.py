"""What an encoder reads."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F


@dataclass(frozen=True)
class Embedded:
    """A batch of texts, padded on the right. Each has at least one position."""

    rows: Tensor  # (distinct words, dim); row 0 is the padding, all zeros
    index: Tensor  # (batch, length): each position's row
    lengths: Tensor  # (batch,)

    @property
    def vectors(self) -> Tensor:
        """`(batch, length, dim)`, zero at the padding."""
        return F.embedding(self.index, self.rows)

    @property
    def mask(self) -> Tensor:
        """`(batch, length)`, true at the real positions."""
        return mask_of(self.lengths, self.index.shape[1])

    @property
    def on_plain_cpu(self) -> bool:
        """Whether the fast formulations apply. GPUs, autocast and export get torch's layers."""
        exporting = torch.jit.is_tracing() or torch.compiler.is_compiling()
        full_precision = self.rows.element_size() >= 4 and not torch.is_autocast_enabled("cpu")
        return self.rows.is_cpu and full_precision and not exporting


def mask_of(lengths: Tensor, length: int) -> Tensor:
    return torch.arange(length, device=lengths.device) < lengths[:, None]
