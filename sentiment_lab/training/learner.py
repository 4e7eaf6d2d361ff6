"""What every learner is given, and what it gives back."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar, runtime_checkable

from numpy.typing import NDArray

from sentiment_lab.data.corpus import Split
from sentiment_lab.embeddings.sources import Embedding, EmbeddingMatrix, TrainingTexts
from sentiment_lab.errors import UserError
from sentiment_lab.models.classifier import Classifier, Outputs
from sentiment_lab.registry import name_of
from sentiment_lab.tasks.task import Task
from sentiment_lab.terminal import say
from sentiment_lab.text.stored import tokenize_cached
from sentiment_lab.text.tokenizers import Tokenizer
from sentiment_lab.text.tokens import Tokens
from sentiment_lab.training.loggers import Log

Value = TypeVar("Value")

TEXTS_TIMED = 48  # enough to tell how fast a model labels
CHECKPOINT_FILE = "resume.ckpt"  # a learner may keep one in its folder until the run has finished


class Pruned(Exception):
    """Ends a trial that has fallen behind the others, or that there is no time for."""


@dataclass(frozen=True)
class TrainingData:
    """What a learner may see: never a test row."""

    task: Task
    train: Split
    val: Split  # to choose an epoch by; empty if no rows can be spared for that
    unlabelled: Callable[[], list[str]]
    descriptions: Mapping[str, str | None] = field(default_factory=dict)  # by label

    @property
    def classes(self) -> NDArray[Any]:
        """The training rows' hard targets."""
        return self.task.classes(self.train.targets)


@dataclass(frozen=True)
class Deadline:
    """When a budget wants a fit to be done."""

    at: float  # on the clock of `time.monotonic`
    texts: int  # how many the model has yet to label by then, once it is fitted


@dataclass
class Context:
    """The circumstances of one fit, and what the learner reports about it."""

    seed: int = 0
    name: str = ""  # the model's, for the line that describes it
    quiet: bool = False
    folder: Path | None = None  # for the history and a checkpoint; without one, nothing is kept
    loggers: Sequence[Log] = ()
    # Gets the epoch, from 1, and the best score so far. May raise `Pruned`.
    on_epoch: Callable[[int, float], None] | None = None
    deadline: Deadline | None = None
    last_epoch: int | None = None  # where to stop, if an earlier fit has shown which is best
    notes: dict[str, Any] = field(default_factory=dict)  # the record's `training`
    seconds: dict[str, float] = field(default_factory=dict)
    device: str = "cpu"  # where the learner trained
    logged: dict[str, float] = field(default_factory=dict)  # last, in a fit without validation
    texts_per_second: float | None = None  # in labelling the held-out rows

    def choose(self, key: str, value: Value) -> Value:
        """What a setting that was left null comes to: `value`, unless it was chosen before."""
        return self.notes.setdefault("chosen", {}).setdefault(key, value)

    def say(self, message: str) -> None:
        """Tell the user, unless this fit is one of many."""
        if not self.quiet:
            say(message)

    def describe(self, *inputs: str, parameters: int) -> None:
        """The line with which a run opens: what the model reads, its size and its device."""
        parts = f"{', '.join(inputs)}; {parameters:,} parameters on {self.device}"
        self.say(f"Model     {self.name}: {parts}")

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Add the time of a block to that of a stage."""
        started = time.perf_counter()
        yield
        self.seconds[name] = self.seconds.get(name, 0) + time.perf_counter() - started


class Learner(Protocol):
    """Settings only: fitting leaves a learner as it was."""

    @property
    def depends_on_seed(self) -> bool: ...

    def fit(self, data: TrainingData, context: Context) -> Classifier: ...


@runtime_checkable
class Recalls(Protocol):
    """A learner that has a quicker way to a classifier's outputs than to ask it."""

    def recall(self, classifier: Classifier, data: TrainingData, texts: Sequence[str]) -> Outputs:
        """The outputs for `texts` of the classifier that it has just fitted to `data`."""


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
    """The vocabulary and its first vectors; notes how much of the corpus they cover."""
    texts = TrainingTexts(tokenizer, tokens, data.train.fingerprint, data.unlabelled)
    matrix = embedding.matrix(texts, min_count, context.seed)
    if embedding.dim is None:
        context.choose("embedding.dim", matrix.vectors.shape[1])
    if matrix.coverage is not None:
        context.notes["coverage"] = matrix.coverage
    return matrix


def tokens_in_words(tokenizer: Tokenizer) -> str:
    """Such as "word tokens"."""
    return f"{name_of(type(tokenizer))} tokens"


def vectors_in_words(embedding: Embedding, matrix: EmbeddingMatrix) -> str:
    """Such as "frozen GloVe vectors of 50 (97.1% of the tokens)"."""
    source = "random" if matrix.coverage is None else type(embedding).__name__
    words = f"{'frozen ' if embedding.freeze else ''}{source} vectors of {matrix.vectors.shape[1]}"
    return words if matrix.coverage is None else f"{words} (for {matrix.coverage:.1%} of tokens)"
