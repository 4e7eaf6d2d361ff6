"""From tokens to a network's inputs, the same way in training and in prediction."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from sentiment_lab.models.ratios import Ratios
from sentiment_lab.text.batching import Batcher, Rows
from sentiment_lab.text.tokens import Tokens

# Padded tokens in a batch without gradients, unless the encoder has an attribute of this name.
_BUDGETS = {"scoring_budget": 1 << 16, "gpu_scoring_budget": 1 << 17}


@dataclass(frozen=True)
class Runner:
    """A network, with the batching and the ratios that turn tokens into its inputs."""

    network: nn.Module
    batcher: Batcher
    ratios: Ratios | None = None

    def inputs(self, tokens: Tokens, rows: Rows, folds: Rows | None = None) -> list[Tensor]:
        """Ids, lengths and, if the network reads them, ratios."""
        ids, lengths = self.batcher.pad(tokens, rows)
        ratios = [self.ratios(ids, folds)] if self.ratios else []
        return [torch.from_numpy(part) for part in (ids, lengths, *ratios)]

    def scoring_batches(self, tokens: Tokens, device: torch.device) -> list[Rows]:
        """Every row once, in batches of the size that suits the network and the device."""
        name = "scoring_budget" if device.type == "cpu" else "gpu_scoring_budget"
        encoder = getattr(self.network, "encoder", self.network)
        return self.batcher.by_length(tokens, getattr(encoder, name, _BUDGETS[name]))

    @torch.inference_mode()
    def outputs(self, tokens: Tokens, width: int, bar: Any = iter) -> NDArray[np.float32]:
        """`(texts, width)`. `bar` may wrap the batches, to show progress."""
        device = next(self.network.eval().parameters()).device
        outputs = np.empty((len(tokens), width), np.float32)
        with _all_bits() if device.type == "cuda" else nullcontext():
            for rows in bar(self.scoring_batches(tokens, device)):
                inputs = (part.to(device) for part in self.inputs(tokens, rows))
                outputs[rows] = self.network(*inputs).float().cpu().numpy()
        return outputs


def _all_bits() -> AbstractContextManager[Any]:
    """cuDNN otherwise multiplies with ten bits, and a text's scores depend on its batch."""
    return torch.backends.cudnn.flags(enabled=torch.backends.cudnn.enabled, allow_tf32=False)
