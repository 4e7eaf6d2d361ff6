"""The learner for every network."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import torch
from torch import nn

from sentiment_lab.embeddings.sources import Embedding
from sentiment_lab.errors import UserError
from sentiment_lab.models.network import EncoderNetwork, Head
from sentiment_lab.models.neural import Blueprint, NeuralClassifier
from sentiment_lab.settings import Count, Rate
from sentiment_lab.text.batching import Batcher, Keep
from sentiment_lab.text.stored import tokenize_cached
from sentiment_lab.text.tokenizers import Tokenizer
from sentiment_lab.text.tokens import Tokens
from sentiment_lab.text.vocabulary import Vocabulary
from sentiment_lab.training.allocator import reusing_memory
from sentiment_lab.training.datamodule import Examples, SentimentData
from sentiment_lab.training.fitting import build_trainer, fit
from sentiment_lab.training.learner import (
    ClassWeights,
    Context,
    TrainingData,
    embed,
    read_training_texts,
)
from sentiment_lab.training.module import SentimentModule
from sentiment_lab.training.optimizers import Optimizer


def usual_epochs(rows: int) -> int:
    """Few rows need many passes to get enough steps; many rows overfit after a few."""
    return min(max(round(650 / rows**0.5), 3), 20)


@dataclass(frozen=True)
class Patience:
    patience: Count | None  # epochs without a better score; None never stops early


@dataclass(frozen=True)
class NeuralLearner:
    model: partial[nn.Module]  # an encoder or, if there is no embedding, a whole network
    tokenizer: Tokenizer
    optimizer: Optimizer
    trainer: partial[Any]
    early_stopping: Patience
    batch_size: Count
    max_length: Count
    keep: Keep
    min_count: Count
    word_dropout: Rate
    class_weights: ClassWeights
    embedding: Embedding | None = None
    head: Head | None = None
    vector_dropout: Rate = 0.0

    depends_on_seed: ClassVar[bool] = True

    def __post_init__(self) -> None:
        for key in ("max_epochs", "max_steps", "limit_train_batches", "limit_val_batches"):
            if self.trainer.keywords.get(key) == 0:
                raise UserError(f"trainer.{key}=0 leaves no trained epoch to choose. Raise it.")
        build_trainer(self.trainer, logger=False)  # so that a sweep fails before its first job

    def fit(self, data: TrainingData, context: Context) -> NeuralClassifier:
        with context.stage("prepare"):
            tokenizer, tokens = read_training_texts(self.tokenizer, data)
            vocabulary, blueprint, network = self._network(tokenizer, tokens, data, context)
            val_tokens = tokenize_cached(tokenizer, data.val.texts, data.val.fingerprint)
            train = Examples(vocabulary.encode(tokens), data.train.labels)
            val = Examples(vocabulary.encode(val_tokens), data.val.labels)
        batcher = Batcher(self.max_length, self.keep)
        classifier = NeuralClassifier(tokenizer, vocabulary, batcher, blueprint, network)
        weights = torch.tensor(data.class_weights(self.class_weights), dtype=torch.float32)
        epochs = self.trainer.keywords.get("max_epochs") or usual_epochs(len(data.train))
        context.notes["max_epochs"] = epochs
        with reusing_memory():
            fit(
                partial(self.trainer, **self.trainer.keywords | {"max_epochs": epochs}),
                SentimentModule(network, self.optimizer, weights, self.word_dropout, context.seed),
                SentimentData(train, val, classifier, self.batch_size, context.seed),
                self.early_stopping.patience,
                context,
            )
        network.float().cpu()
        return classifier

    def _network(
        self, tokenizer: Tokenizer, tokens: Tokens, data: TrainingData, context: Context
    ) -> tuple[Vocabulary, Blueprint, nn.Module]:
        torch.manual_seed(context.seed)
        if self.embedding is None:
            vocabulary = Vocabulary.of(tokens, self.min_count)
            blueprint = Blueprint(self.model, len(vocabulary), len(data.labels))
            return vocabulary, blueprint, blueprint.build()
        matrix = embed(self.embedding, tokenizer, tokens, self.min_count, data, context)
        words, dim = matrix.vectors.shape
        blueprint = Blueprint(
            self.model, words, len(data.labels), dim, self.head, self.vector_dropout
        )
        network = blueprint.build()
        assert isinstance(network, EncoderNetwork)
        weight = torch.from_numpy(matrix.vectors)
        network.embedding.weight = nn.Parameter(weight, requires_grad=not self.embedding.freeze)
        return matrix.vocabulary, blueprint, network
