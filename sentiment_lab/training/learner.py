"""What every learner is given, and what it gives back."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.corpus import Corpus, Split
from sentiment_lab.data.duplicates import near_keys, occurs_in
from sentiment_lab.embeddings.sources import Embedding, EmbeddingMatrix, Material
from sentiment_lab.errors import UserError
from sentiment_lab.models.classifier import Classifier
from sentiment_lab.runs.scores import Metric
from sentiment_lab.terminal import say
from sentiment_lab.text.stored import tokenize_cached
from sentiment_lab.text.tokenizers import Tokenizer
from sentiment_lab.text.tokens import Tokens
from sentiment_lab.training.loggers import Log

ClassWeights = Literal["balanced", "none"] | None

CHECKPOINT_FILE = "resume.ckpt"  # a learner may keep one in its folder until the run has finished


class Pruned(Exception):
    """Ends a trial that has fallen behind the others."""


@dataclass(frozen=True)
class TrainingData:
    """A corpus without its test rows."""

    labels: tuple[str, ...]
    train: Split
    val: Split
    unlabelled: Callable[[], list[str]]
    held_out_keys: NDArray[np.int64]  # hashes, to keep a user's own unlabelled texts clean

    @classmethod
    def of(cls, corpus: Corpus) -> "TrainingData":
        held_out = np.concatenate([corpus.val.keys, corpus.test.keys])
        return cls(corpus.labels, corpus.train, corpus.val, corpus.unlabelled, held_out)

    def without_held_out(self, texts: Sequence[str]) -> list[str]:
        return list(compress(texts, ~occurs_in(near_keys(texts), self.held_out_keys)))

    def class_weights(self, setting: ClassWeights) -> NDArray[np.float64]:
        counts = np.bincount(self.train.labels, minlength=len(self.labels))
        return counts.mean() / counts if setting == "balanced" else np.ones(len(counts))


@dataclass(frozen=True)
class Context:
    folder: Path
    seed: int
    metric: Metric
    loggers: Sequence[Log] = ()
    # Gets the epoch, from 1, and the best score so far. May raise `Pruned`.
    on_epoch: Callable[[int, float], None] | None = None
    notes: dict[str, Any] = field(default_factory=dict)  # the record's `training`
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[name] = self.seconds.get(name, 0) + time.perf_counter() - started


class Learner(Protocol):
    """Settings only: fitting leaves a learner as it was."""

    @property
    def depends_on_seed(self) -> bool: ...

    def fit(self, data: TrainingData, context: Context) -> Classifier: ...


def read_training_texts(tokenizer: Tokenizer, data: TrainingData) -> tuple[Tokenizer, Tokens]:
    """The tokenizer, fitted on the training texts, and their tokens."""
    fitted = tokenizer.fit(data.train.texts)
    tokens = tokenize_cached(fitted, data.train.texts, data.train.fingerprint)
    if not len(tokens.ids):
        raise UserError(
            "The tokenizer finds no token in the training texts. "
            "Check dataset.text_column and the tokenizer's settings."
        )
    return fitted, tokens


def embed(
    embedding: Embedding,
    tokenizer: Tokenizer,
    tokens: Tokens,
    min_count: int,
    data: TrainingData,
    context: Context,
) -> EmbeddingMatrix:
    """The vocabulary and its first vectors; reports how much of the corpus they cover."""
    material = Material(
        tokenizer, tokens, data.train.fingerprint, data.unlabelled, data.without_held_out
    )
    matrix = embedding.matrix(material, min_count, context.seed)
    if matrix.coverage is not None:
        context.notes["coverage"] = matrix.coverage
        say(f"The vectors cover {matrix.coverage:.1%} of the training tokens.")
    return matrix
