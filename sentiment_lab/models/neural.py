"""A fitted network, with all that it needs to read a text."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from sentiment_lab.cache import Arrays
from sentiment_lab.models.classifier import Logits, TokenClassifier
from sentiment_lab.models.network import EncoderNetwork, Head
from sentiment_lab.parts import describe, restore
from sentiment_lab.text.batching import Batcher, Rows
from sentiment_lab.text.tokens import Tokens

_SCORING_BUDGET = 1 << 16  # padded tokens in a batch without gradients, unless the encoder says


@dataclass(frozen=True)
class Blueprint:
    """All that it takes to build a network again."""

    model: partial[nn.Module]  # an encoder or, if there is no `head`, a whole network
    vocabulary_size: int
    classes: int
    dim: int | None = None
    head: Head | None = None
    vector_dropout: float = 0.0

    def build(self) -> nn.Module:
        if self.head is None or self.dim is None:
            return self.model(vocabulary_size=self.vocabulary_size, classes=self.classes)
        return EncoderNetwork(
            self.vocabulary_size, self.classes, self.dim, self.model, self.head, self.vector_dropout
        )


@dataclass
class NeuralClassifier(TokenClassifier):
    batcher: Batcher
    blueprint: Blueprint
    network: nn.Module

    def scoring_batches(self, tokens: Tokens) -> list[Rows]:
        encoder = getattr(self.network, "encoder", None)
        return self.batcher.by_length(tokens, getattr(encoder, "scoring_budget", _SCORING_BUDGET))

    @torch.inference_mode()
    def token_logits(self, tokens: Tokens) -> Logits:
        device = next(self.network.eval().parameters()).device
        logits = np.empty((len(tokens), self.blueprint.classes), np.float32)
        for rows in self.scoring_batches(tokens):
            inputs = (torch.from_numpy(part).to(device) for part in self.batcher.pad(tokens, rows))
            logits[rows] = self.network(*inputs).cpu().numpy()
        return logits

    def word_vectors(self) -> NDArray[np.float32] | None:
        if not isinstance(self.network, EncoderNetwork):
            return None
        return self.network.embedding.weight.numpy(force=True)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        settings = {
            "batcher": asdict(self.batcher),
            "network": asdict(self.blueprint) | {"model": describe(self.blueprint.model)},
        }
        weights = self.network.state_dict()
        return settings, {name: tensor.numpy(force=True) for name, tensor in weights.items()}

    @classmethod
    def fields_from(
        cls, settings: dict[str, Any], arrays: Arrays, allow_code: Path | None
    ) -> dict[str, Any]:
        saved = settings["network"]
        model, head = restore(saved["model"], allow_code), saved["head"] and Head(**saved["head"])
        blueprint = Blueprint(**saved | {"model": model, "head": head})
        with torch.random.fork_rng(devices=[]):  # loading must not move the caller's random state
            network = blueprint.build()
        network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        network.requires_grad_(False).eval()
        return {
            "batcher": Batcher(**settings["batcher"]),
            "blueprint": blueprint,
            "network": network,
        }
