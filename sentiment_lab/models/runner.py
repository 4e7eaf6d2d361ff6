"""From tokens to a network's inputs, the same way in training and in prediction."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from sentiment_lab.models.ratios import Ratios
from sentiment_lab.text.batching import Batcher, Rows
from sentiment_lab.text.tokens import Tokens

_SCORING_BUDGET = 1 << 16  # padded tokens in a batch without gradients, unless the encoder says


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

    def scoring_batches(self, tokens: Tokens) -> list[Rows]:
        """Every row once, in batches of the size that suits the network without gradients."""
        encoder = getattr(self.network, "encoder", self.network)
        return self.batcher.by_length(tokens, getattr(encoder, "scoring_budget", _SCORING_BUDGET))

    @torch.inference_mode()
    def outputs(self, tokens: Tokens, width: int, bar: Any = iter) -> NDArray[np.float32]:
        """`(texts, width)`. `bar` may wrap the batches, to show progress."""
        device = next(self.network.eval().parameters()).device
        outputs = np.empty((len(tokens), width), np.float32)
        for rows in bar(self.scoring_batches(tokens)):
            inputs = (part.to(device) for part in self.inputs(tokens, rows))
            outputs[rows] = self.network(*inputs).float().cpu().numpy()
        return outputs
