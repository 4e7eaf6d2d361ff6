"""The learner for pretrained encoders, fine-tuned or frozen."""

import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from sentiment_lab.data.corpus import Split
from sentiment_lab.models.runner import Runner
from sentiment_lab.models.transformer import Transformer, TransformerClassifier, TransformerNetwork
from sentiment_lab.settings import Count
from sentiment_lab.text.batching import Batcher, Rows
from sentiment_lab.text.tokens import Tokens
from sentiment_lab.training.learner import Context, TrainingData
from sentiment_lab.training.learners.lower_layers import upper_part, usual_frozen_layers
from sentiment_lab.training.learners.network import NetworkLearner
from sentiment_lab.training.learners.pretrained import Frozen, load_encoder
from sentiment_lab.training.lightning.datamodule import EncodedSplit, SentimentData
from sentiment_lab.training.lightning.module import SentimentModule

_FEW_ROWS = 2_000  # with fewer, there are too few steps to learn a head from nothing
_TOKENS_AT_ONCE = 2_048


@dataclass(frozen=True, kw_only=True)
class TransformerLearner(NetworkLearner):
    """Fits `model=transformer`."""

    model: Transformer
    # None is what the encoder's card prescribes, up to 256.
    max_length: Count | None  # type: ignore[assignment]

    large = True

    def fit(self, data: TrainingData, context: Context) -> TransformerClassifier:
        context.device = self.device
        with context.stage("prepare"):
            frozen, classifier = self._pretrained(data, context)
        if self.model.freeze:
            self._train_head(frozen, classifier, data, context)
        else:
            self._fine_tune(classifier, data, context)
        classifier.move(context.device)
        return classifier

    def untrained(
        self, data: TrainingData, test: Split, context: Context
    ) -> tuple[SentimentModule, SentimentData]:
        classifier = self._pretrained(data, context)[1]
        if self.model.freeze:
            classifier.network.encoder.requires_grad_(False)
        else:
            self._loosen(classifier.network, context)
        train, val, tested = (_tokenized(classifier, rows) for rows in (data.train, data.val, test))
        return self.lightning_parts(classifier.runner, (train, val), data, context, test=tested)

    def _pretrained(
        self, data: TrainingData, context: Context
    ) -> tuple[Frozen, TransformerClassifier]:
        """The encoder, and a classifier over a copy of it, with the probe's head if that helps."""
        frozen = load_encoder(self.model, self.max_length, self.model.freeze, data, context)
        use = "frozen" if self.model.freeze else "fine-tuned"
        inputs = f"{frozen.name}, {use}", "with its own tokens"
        context.describe(*inputs, parameters=frozen.blank.parameters)
        torch.manual_seed(context.seed)
        if self.model.freeze or len(data.train) < _FEW_ROWS:
            network = frozen.with_head(frozen.solve(data, self.class_weights)[0]).network
        else:
            network = TransformerNetwork(frozen.blank.network.encoder, len(data.task.labels))
        return frozen, replace(frozen.blank, network=_copy(network).cpu())

    def _fine_tune(
        self, classifier: TransformerClassifier, data: TrainingData, context: Context
    ) -> None:
        whole = classifier.network.encoder
        self._loosen(classifier.network, context)
        # A CPU's fused attention saves much memory, but has a slow backward pass in bfloat16.
        halved = self.precision(classifier.network, context).startswith("bf16")
        if context.device == "cpu" and halved:
            classifier.network.encoder.pretrained.set_attn_implementation("eager")
        with context.stage("prepare"):
            train, val = (_tokenized(classifier, rows) for rows in (data.train, data.val))
        epochs = min(max(round(200 / len(data.train) ** 0.5), 2), 10)
        lengths = classifier.runner.batcher.lengths(train.tokens)
        self._in_parts(lengths).train(classifier.runner, (train, val), data, context, epochs)
        classifier.network.encoder = whole

    def _in_parts(self, lengths: Rows) -> Self:
        """On a CPU, long texts' gradients are added up over parts of a batch, to save memory."""
        given, parts = self.trainer.keywords, 1
        tokens = self.batch_size * np.quantile(lengths, 0.9)
        while tokens / parts > _TOKENS_AT_ONCE and self.batch_size % (2 * parts) == 0:
            parts *= 2
        if parts == 1 or self.device != "cpu" or "accumulate_grad_batches" in given:
            return self
        trainer = partial(self.trainer.func, **given, accumulate_grad_batches=parts)
        return replace(self, batch_size=self.batch_size // parts, trainer=trainer)

    def _loosen(self, network: TransformerNetwork, context: Context) -> None:
        """Ready the encoder for fine-tuning."""
        if (frozen := self.model.frozen_layers) is None:
            frozen = context.choose("model.frozen_layers", usual_frozen_layers(network.encoder))
        network.encoder = upper_part(network.encoder, frozen)
        for layer in network.modules():
            if isinstance(layer, nn.Dropout):
                layer.p = self.model.dropout

    def _train_head(
        self,
        frozen: Frozen,
        classifier: TransformerClassifier,
        data: TrainingData,
        context: Context,
    ) -> None:
        """Go on from the probe's head. Each text is a single token that stands for its vector."""
        with context.stage("prepare"):
            vectors = torch.from_numpy(frozen.vectors([*data.train.texts, *data.val.texts]))
        rows, head = len(data.train), classifier.network.head
        centre = vectors[:rows].mean(dim=0)
        scale = (vectors[:rows] - centre).norm(dim=1).mean().clamp(min=1e-6)
        with torch.no_grad():  # the optimizer's rate is for centred vectors of length one
            head.bias.add_(head.weight @ centre)
            head.weight.mul_(scale)
        train = EncodedSplit(_numbered(0, rows), data.train.targets)
        val = EncodedSplit(_numbered(rows, len(data.val)), data.val.targets)
        runner = Runner(_Encoded((vectors - centre) / scale, head), Batcher(1, "start"))
        self.train(runner, (train, val), data, context, 10)
        with torch.no_grad():
            head.weight.div_(scale)
            head.bias.sub_(head.weight @ centre)


class _Encoded(nn.Module):
    vectors: Tensor

    def __init__(self, vectors: Tensor, head: nn.Module) -> None:
        super().__init__()
        self.register_buffer("vectors", vectors, persistent=False)
        self.head = head

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        return self.head(self.vectors[ids[:, 0]])


def _copy(network: TransformerNetwork) -> TransformerNetwork:
    """It shares the word vectors, which are never trained and can be most of the encoder."""
    words = network.encoder.pretrained.get_input_embeddings().weight
    return copy.deepcopy(network, {id(words): nn.Parameter(words.detach(), requires_grad=False)})


def _tokenized(classifier: TransformerClassifier, rows: Split) -> EncodedSplit:
    return EncodedSplit(classifier.encode(rows.texts), rows.targets)


def _numbered(first: int, texts: int) -> Tokens:
    return Tokens([], np.arange(first, first + texts, dtype=np.int32), np.arange(texts + 1))
