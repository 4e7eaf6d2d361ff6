"""A fitted network, with all that it needs to read a text."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from sentiment_lab.cache import Arrays
from sentiment_lab.models.classifier import Logits, TokenClassifier, reads_any
from sentiment_lab.models.devices import choose_device
from sentiment_lab.models.network import EncoderNetwork, Head
from sentiment_lab.models.pruning import smallest
from sentiment_lab.models.ratios import ALL_FOLDS, Ratios
from sentiment_lab.models.runner import Runner
from sentiment_lab.registry import describe, restore
from sentiment_lab.text.batching import Batcher
from sentiment_lab.text.key_index import ABSENT
from sentiment_lab.text.ngrams import Ngrams
from sentiment_lab.text.tokens import Tokens
from sentiment_lab.text.vocabulary import UNKNOWN

if TYPE_CHECKING:
    from sentiment_lab.models.graphs.graph import Graph


@dataclass(frozen=True)
class Blueprint:
    """All that it takes to build a network again."""

    model: partial[nn.Module]  # an encoder or, if there is no `head`, a whole network
    vocabulary_size: int
    classes: int
    dim: int | None = None
    head: Head | None = None
    vector_dropout: float = 0.0
    ratio_width: int = 0

    def build(self) -> nn.Module:
        """The network, with fresh weights."""
        if self.head is None or self.dim is None:
            return self.model(vocabulary_size=self.vocabulary_size, classes=self.classes)
        encoder: Any = self.model(input_dim=self.dim + self.ratio_width)
        head = self.head.build(encoder.output_dim, self.classes)
        return EncoderNetwork(self.vocabulary_size, self.dim, encoder, head, self.vector_dropout)


@dataclass
class NeuralClassifier(TokenClassifier):
    """A network that reads the words of its own vocabulary."""

    blueprint: Blueprint
    runner: Runner

    def move(self, wanted: str | None) -> bool:
        """As `Movable` has it."""
        self.runner.network.to(device := choose_device(wanted, large=False))
        return device != "cpu"

    def token_logits(self, tokens: Tokens) -> Logits:
        return self.runner.outputs(tokens, self.blueprint.classes)

    def knows(self, tokens: Tokens) -> NDArray[np.bool_]:
        return reads_any(self.runner.batcher, tokens, lambda ids: ids > UNKNOWN)

    def word_vectors(self) -> NDArray[np.float32] | None:
        if not isinstance(self.runner.network, EncoderNetwork):
            return None
        return self.runner.network.embedding.weight.numpy(force=True)

    def graph(self, graph: "Graph") -> tuple[str, str]:
        """As `Exportable` has it."""
        from sentiment_lab.models.graphs.networks import network_graph

        return network_graph(graph, self)

    def pruned(self, texts: Sequence[str]) -> Self:
        """As `Prunable` has it."""
        return smallest(self, texts, type(self)._commonest_words, type(self)._strongest_ratios)

    def _commonest_words(self, share: float) -> Self:
        """The other words keep their ratios, and get the vector of an unknown word."""
        network = deepcopy(self.runner.network)
        for table in network.modules():
            if isinstance(table, nn.Embedding) and len(table.weight) == len(self.vocabulary):
                rows = table.weight.data
                rows[UNKNOWN + 1 + int(share * len(rows)) :] = rows[UNKNOWN]
        return replace(self, runner=replace(self.runner, network=network))

    def _strongest_ratios(self, share: float) -> Self:
        if not (ratios := self.runner.ratios):
            return self
        table = ratios.tables[ALL_FOLDS]
        ngrams, kept = ratios.ngrams.strongest(np.abs(table).max(axis=1), share)
        fewer = Ratios(ngrams, table[None, np.append(kept, ABSENT)])
        return replace(self, runner=replace(self.runner, ratios=fewer))

    def state(self) -> tuple[dict[str, Any], Arrays]:
        settings: dict[str, Any] = {
            "batcher": asdict(self.runner.batcher),
            "network": asdict(self.blueprint) | {"model": describe(self.blueprint.model)},
        }
        weights = self.runner.network.state_dict()
        arrays = {name: tensor.numpy(force=True) for name, tensor in weights.items()}
        if ratios := self.runner.ratios:
            settings["longest"] = ratios.ngrams.longest
            arrays |= {"ratios": ratios.tables[ALL_FOLDS], **ratios.ngrams.arrays()}
        return settings, arrays

    @classmethod
    def fields_from(
        cls, settings: dict[str, Any], arrays: Arrays, allow_code: Path | None
    ) -> dict[str, Any]:
        saved = settings["network"]
        model, head = restore(saved["model"], allow_code), saved["head"] and Head(**saved["head"])
        blueprint = Blueprint(**saved | {"model": model, "head": head})
        with torch.random.fork_rng(devices=[]):  # loading must not move the caller's random state
            network = blueprint.build()
        weights = {name: torch.from_numpy(arrays[name]) for name in network.state_dict()}
        network.load_state_dict(weights)
        network.requires_grad_(False).eval()
        ratios = None
        if blueprint.ratio_width:
            ngrams = Ngrams.from_arrays(blueprint.vocabulary_size, settings["longest"], arrays)
            ratios = Ratios(ngrams, arrays["ratios"][None])
        runner = Runner(network, Batcher(**settings["batcher"]), ratios)
        return {"blueprint": blueprint, "runner": runner}
