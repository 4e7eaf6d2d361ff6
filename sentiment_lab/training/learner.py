"""What every learner is given, and what it gives back."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.corpus import Corpus, Split
from sentiment_lab.embeddings.sources import Embedding, EmbeddingMatrix, TrainingTexts
from sentiment_lab.errors import UserError
from sentiment_lab.models.classifier import Classifier
from sentiment_lab.scoring.metrics import Metric
from sentiment_lab.terminal import say
from sentiment_lab.text.stored import tokenize_cached
from sentiment_lab.text.tokenizers import Tokenizer
from sentiment_lab.text.tokens import Tokens
from sentiment_lab.training.loggers import Log

Value = TypeVar("Value")
ClassWeights = Literal["balanced", "none"] | None

CHECKPOINT_FILE = "resume.ckpt"  # a learner may keep one in its folder until the run has finished


class Pruned(Exception):
    """Ends a trial that has fallen behind the others, or that there is no time for."""


@dataclass(frozen=True)
class TrainingData:
    """A corpus without its test rows."""

    labels: tuple[str, ...]
    train: Split
    val: Split
    unlabelled: Callable[[], list[str]]

    @classmethod
    def of(cls, corpus: Corpus) -> "TrainingData":
        return cls(corpus.labels, corpus.train, corpus.val, corpus.unlabelled)

    def class_weights(self, setting: ClassWeights) -> NDArray[np.float64]:
        counts = np.bincount(self.train.targets, minlength=len(self.labels))
        return counts.mean() / counts if setting == "balanced" else np.ones(len(counts))


@dataclass(frozen=True)
class Deadline:
    at: float  # on the clock of `time.monotonic`
    texts: int  # how many the model has yet to label by then, once it is fitted


@dataclass
class Context:
    folder: Path
    seed: int
    metric: Metric
    loggers: Sequence[Log] = ()
    # Gets the epoch, from 1, and the best score so far. May raise `Pruned`.
    on_epoch: Callable[[int, float], None] | None = None
    notes: dict[str, Any] = field(default_factory=dict)  # the record's `training`
    seconds: dict[str, float] = field(default_factory=dict)
    deadline: Deadline | None = None
    code: Path | None = None  # the user's own classes, for a learner that loads saved models
    # From a learner that fits on validation: answers that were made without each row's label.
    held_out_logits: NDArray[np.float64] | None = None

    def choose(self, key: str, value: Value) -> Value:
        """Record what a setting that was left null came to, for the run's config."""
        self.notes.setdefault("chosen", {})[key] = value
        return value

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
    texts = TrainingTexts(tokenizer, tokens, data.train.fingerprint, data.unlabelled)
    matrix = embedding.matrix(texts, min_count, context.seed)
    if matrix.coverage is not None:
        context.notes["coverage"] = matrix.coverage
        say(f"The vectors cover {matrix.coverage:.1%} of the training tokens.")
    return matrix
