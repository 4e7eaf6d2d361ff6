"""The learner for networks that read the words of their own vocabulary."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import nn

from sentiment_lab.data.corpus import Split
from sentiment_lab.embeddings.sources import Embedding
from sentiment_lab.errors import UserError
from sentiment_lab.models.network import EncoderNetwork, Head
from sentiment_lab.models.neural import Blueprint, NeuralClassifier
from sentiment_lab.models.ratios import FEW_CLASSES
from sentiment_lab.models.runner import Runner
from sentiment_lab.settings import Count, Natural, Rate
from sentiment_lab.text.batching import Batcher, Keep
from sentiment_lab.text.stored import tokenize_cached
from sentiment_lab.text.tokenizers import Tokenizer
from sentiment_lab.text.tokens import Tokens
from sentiment_lab.text.vocabulary import Vocabulary
from sentiment_lab.training.learner import (
    Context,
    TrainingData,
    embed,
    read_training_texts,
    tokens_in_words,
    vectors_in_words,
)
from sentiment_lab.training.learners.network import NetworkLearner
from sentiment_lab.training.learners.ratios import with_ratios
from sentiment_lab.training.lightning.datamodule import EncodedSplit, SentimentData
from sentiment_lab.training.lightning.module import SentimentModule

# In a smaller corpus, the n-grams that were seen once are too much of the evidence to leave out.
_TOKENS_TO_SPARE = 2_000_000


def usual_epochs(rows: int, quick: bool) -> int:
    """Few rows need many passes to get enough steps; many rows overfit after a few."""
    epochs = max(29 / rows**0.25, 6400 / rows, 2) if quick else max(650 / rows**0.5, 3)
    return min(round(epochs), 20)


@dataclass(frozen=True, kw_only=True)
class NeuralLearner(NetworkLearner):
    """Fits every network that is not a pretrained transformer."""

    model: partial[nn.Module]  # an encoder or, if there is no embedding, a whole network
    tokenizer: Tokenizer
    keep: Keep
    min_count: Count | None
    word_dropout: Rate
    embedding: Embedding | None = None
    head: Head | None = None
    vector_dropout: Rate = 0.0
    ratio_ngrams: Natural = 0

    def fit(self, data: TrainingData, context: Context) -> NeuralClassifier:
        context.device = self.device
        classifier, examples = self._prepared(data, context)
        # Beside the ratios, trainable vectors soon have nothing left to learn but the rows.
        quick = bool(self.ratio_ngrams and self.embedding and not self.embedding.freeze)
        epochs = usual_epochs(len(data.train), quick and len(data.task.labels) <= FEW_CLASSES)
        self.train(classifier.runner, examples, data, context, epochs, self.word_dropout)
        classifier.move(context.device)
        return classifier

    def untrained(
        self, data: TrainingData, test: Split, context: Context
    ) -> tuple[SentimentModule, SentimentData]:
        classifier, examples = self._prepared(data, context)
        tested = _encoded(classifier, test)
        return self.lightning_parts(
            classifier.runner, examples, data, context, self.word_dropout, tested
        )

    def _prepared(
        self, data: TrainingData, context: Context
    ) -> tuple[NeuralClassifier, tuple[EncodedSplit, EncodedSplit]]:
        with context.stage("prepare"):
            tokenizer, tokens = read_training_texts(self.tokenizer, data)
            usual = 1 if self.ratio_ngrams and len(tokens.ids) < _TOKENS_TO_SPARE else 2
            min_count = self.min_count or context.choose("min_count", usual)
            classifier, train, vectors = self._initial(tokenizer, tokens, min_count, data, context)
            val = _encoded(classifier, data.val)
        ratios = f"Naive Bayes ratios of n-grams up to {self.ratio_ngrams}"
        inputs = tokens_in_words(tokenizer), vectors, ratios if self.ratio_ngrams else "no ratios"
        context.describe(*inputs, parameters=classifier.parameters)
        return classifier, (train, val)

    def _initial(
        self,
        tokenizer: Tokenizer,
        tokens: Tokens,
        min_count: int,
        data: TrainingData,
        context: Context,
    ) -> tuple[NeuralClassifier, EncodedSplit, str]:
        torch.manual_seed(context.seed)
        classes, batcher = len(data.task.labels), Batcher(self.max_length, self.keep)
        if (
            self.head
            and self.head.sigmoid
            and data.task.choices(np.ones((1, classes))).shape[1] > 1
        ):
            raise UserError(
                "A sigmoid head has one output, and this data needs one for each label, which "
                "gets its sigmoid anyway. Set head.sigmoid=false."
            )
        if self.embedding is None:
            vocabulary = Vocabulary.of(tokens, min_count)
            blueprint = Blueprint(self.model, len(vocabulary), classes)
            runner = Runner(blueprint.build(), batcher)
            train = EncodedSplit(vocabulary.encode(tokens), data.train.targets)
            return NeuralClassifier(tokenizer, vocabulary, blueprint, runner), train, "no vectors"
        matrix = embed(self.embedding, tokenizer, tokens, min_count, data, context)
        words, dim = matrix.vectors.shape
        blueprint = Blueprint(self.model, words, classes, dim, self.head, self.vector_dropout)
        train, ratios = EncodedSplit(matrix.vocabulary.encode(tokens), data.train.targets), None
        if self.ratio_ngrams:
            classed = replace(data.train, targets=data.classes)
            train, ratios = with_ratios(train.tokens, classed, self.ratio_ngrams, min_count)
            train = replace(train, targets=data.train.targets)
            blueprint = replace(blueprint, ratio_width=ratios.width)
        network = blueprint.build()
        assert isinstance(network, EncoderNetwork)
        weight = torch.from_numpy(matrix.vectors)
        network.embedding.weight = nn.Parameter(weight, requires_grad=not self.embedding.freeze)
        runner = Runner(network, batcher, ratios)
        classifier = NeuralClassifier(tokenizer, matrix.vocabulary, blueprint, runner)
        return classifier, train, vectors_in_words(self.embedding, matrix)


def _encoded(classifier: NeuralClassifier, rows: Split) -> EncodedSplit:
    tokens = tokenize_cached(classifier.tokenizer, rows.texts, rows.fingerprint)
    return EncodedSplit(classifier.vocabulary.encode(tokens), rows.targets)
