"""Where a model's first word vectors come from."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.cache import Arrays
from sentiment_lab.embeddings.files import Format, read_vectors
from sentiment_lab.errors import UserError
from sentiment_lab.settings import Count, PathName, Positive
from sentiment_lab.text.tokenizers import Tokenizer
from sentiment_lab.text.tokens import Tokens
from sentiment_lab.text.vocabulary import PADDING, RESERVED, UNKNOWN, Vocabulary

# Below this share of the tokens that are words, the vectors are for another language.
_MIN_COVERAGE = 0.2


@dataclass(frozen=True)
class TrainingTexts:
    """What vectors may be learned from. It holds no validation or test text."""

    tokenizer: Tokenizer
    train: Tokens
    fingerprint: str  # of the training texts
    unlabelled: Callable[[], list[str]]


@dataclass(frozen=True)
class EmbeddingMatrix:
    """A network's vocabulary, and the vector that each of its words starts with."""

    vocabulary: Vocabulary
    vectors: NDArray[np.float32]  # (vocabulary, dim)
    coverage: float | None  # the share of training tokens with a pretrained vector


@dataclass(frozen=True)
class Embedding:
    """Random vectors, unless a subclass has pretrained ones."""

    dim: Count | None = 100
    freeze: bool = False
    scale: Positive = 0.1  # the standard deviation of the vectors' values

    def pretrained(self, words: list[str], texts: TrainingTexts) -> Arrays | None:
        """The positions `found` among `words` and their `vectors`; None for random vectors."""
        return None

    def matrix(self, texts: TrainingTexts, min_count: int, seed: int) -> EmbeddingMatrix:
        """Vectors for the words that occur `min_count` times or have a pretrained one."""
        every = Vocabulary.of(texts.train)
        counts = np.concatenate([[0] * len(RESERVED), np.sort(texts.train.counts)[::-1]])
        counts = counts[: len(every)]
        wanted = counts >= min_count
        wanted[: len(RESERVED)] = True
        known = self.pretrained(every.words, texts)
        dim, coverage = self._dimensions(known), None
        if known is None:
            vectors = np.random.default_rng(seed).standard_normal((wanted.sum(), dim), np.float32)
            vectors[[PADDING, UNKNOWN]] = 0
        else:
            coverage = _coverage(every.words, counts, known["found"])
            wanted[known["found"]] = True  # a rare word is worth keeping if it comes with a vector
            centred = known["vectors"] - known["vectors"].mean(axis=0)
            vectors = np.zeros((wanted.sum(), dim), np.float32)  # the others start neutral
            vectors[wanted.cumsum()[known["found"]] - 1] = centred / (centred.std() or 1)
        vocabulary = Vocabulary(list(compress(every.words, wanted.tolist())))
        return EmbeddingMatrix(vocabulary, vectors * np.float32(self.scale), coverage)

    def _dimensions(self, known: Arrays | None) -> int:
        if known is None:
            if self.dim is None:
                raise UserError("Random vectors need a size. Set embedding.dim, such as 100.")
            return self.dim
        size = known["vectors"].shape[1]
        if self.dim not in (None, size):
            raise UserError(
                f"embedding.dim is {self.dim}, but the file's vectors have {size} dimensions. "
                f"Set embedding.dim={size}, or leave it out."
            )
        return size


@dataclass(frozen=True)
class Pretrained(Embedding):
    """Vectors from `path`; subclasses say what to use when there is none."""

    dim: Count | None = None  # None takes the file's
    scale: Positive = 0.4
    path: PathName | None = None
    format: Format = "auto"

    def __post_init__(self) -> None:
        if self.path and not Path(self.path).is_file():
            raise UserError(
                f"There is no file '{self.path}'. Set embedding.path to a file of word vectors."
            )

    def default_file(self) -> Path:
        """The file to read without `path`, downloaded if need be."""
        raise NotImplementedError

    def pretrained(self, words: list[str], texts: TrainingTexts) -> Arrays | None:
        """The file's vectors for those of `words` that it has."""
        return read_vectors(
            Path(self.path) if self.path else self.default_file(), words, self.format
        )


def _coverage(words: list[str], counts: NDArray[np.int64], found: NDArray[np.int64]) -> float:
    # Digits and punctuation are in every file, so they say nothing about the language.
    lettered = counts * np.fromiter((word[0].isalpha() for word in words), bool)
    if not len(found) or lettered[found].sum() < _MIN_COVERAGE * lettered.sum():
        raise UserError(
            f"The vectors cover only {lettered[found].sum() / max(lettered.sum(), 1):.1%} of the "
            "words in the training texts. Set embedding.path to vectors for their language, or "
            "use embedding=word2vec, which learns them from the texts."
        )
    return float(counts[found].sum() / counts.sum())
