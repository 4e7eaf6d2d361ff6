"""What an encoder reads."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional as F


@dataclass(frozen=True)
class Embedded:
    """A batch of texts, padded on the right. Each has at least one position."""

    rows: Tensor  # (distinct words, dim); row 0 is the padding, all zeros
    index: Tensor  # (batch, length): each position's row
    lengths: Tensor  # (batch,)
    ratios: Tensor | None = None  # (batch, length, width): more dimensions, for each position

    @property
    def vectors(self) -> Tensor:
        """`(batch, length, input_dim)`, zero at the padding."""
        vectors = F.embedding(self.index, self.rows)
        return vectors if self.ratios is None else torch.cat([vectors, self.ratios], dim=2)

    @property
    def ratios_or_empty(self) -> Tensor:
        """Of width zero if there are none, so that one formulation serves both cases."""
        return self.rows.new_empty(*self.index.shape, 0) if self.ratios is None else self.ratios

    def padded(self, before: int, after: int) -> "Embedded":
        ratios = None if self.ratios is None else F.pad(self.ratios, (0, 0, before, after))
        return replace(self, index=F.pad(self.index, (before, after)), ratios=ratios)

    def reordered(self, positions: Tensor) -> "Embedded":
        ratios = None if self.ratios is None else pick(self.ratios, positions)
        return replace(self, index=self.index.gather(1, positions), ratios=ratios)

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


def pick(values: Tensor, positions: Tensor) -> Tensor:
    """Of `(batch, length, dim)`, the vectors at each text's `positions`."""
    return values.gather(1, positions[..., None].expand(-1, -1, values.shape[2]))


def mask_of(lengths: Tensor, length: int) -> Tensor:
    """`(batch, length)`, true at each text's real positions."""
    return torch.arange(length, device=lengths.device) < lengths[:, None]
