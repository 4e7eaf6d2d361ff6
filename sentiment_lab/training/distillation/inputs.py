"""A pretrained encoder's tokens and their vectors, as the inputs of a small model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sentiment_lab.cache import Arrays
from sentiment_lab.embeddings.sources import Embedding, TrainingTexts
from sentiment_lab.importing import import_extra
from sentiment_lab.models.devices import choose_device
from sentiment_lab.models.transformer import Encoder
from sentiment_lab.settings import Count, NameOrFolder, Positive
from sentiment_lab.text.pretrained import PretrainedTokenizer
from sentiment_lab.text.tokenizers import Tokenizer
from sentiment_lab.text.vocabulary import RESERVED
from sentiment_lab.training.learner import Context
from sentiment_lab.training.learners.pretrained import Frozen, encoder_for

_PIECE_MARK = re.compile(r"(?<!\S)(?:##|▁|Ġ)(?=\S)")  # of a word's start or of its other pieces
_TEXTS_SAMPLED = 500


@dataclass
class EncoderTokenizer(Tokenizer):
    """The settings of `tokenizer=pretrained`. Fitting gives the encoder's own tokenizer."""

    name: NameOrFolder | None = None  # as `model.name` has it
    revision: str | None = None
    # The encoder's own file decides these.
    lowercase: bool = field(default=True, init=False)
    fold_case: bool = field(default=True, init=False)
    punctuation: bool = field(default=True, init=False)
    stop_words: Sequence[str] = field(default=(), init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        import_extra("transformers", "transformer")

    def fit(self, texts: Sequence[str]) -> Any:
        """A `PretrainedTokenizer`, which no longer needs the encoder."""
        whole = PretrainedTokenizer.of(_encoder(self, list(texts)).blank.tokenizer).standard()
        blank = PretrainedTokenizer(markup=self.markup, fold_chinese=self.fold_chinese)
        fitted = blank.having_learned(encoder=whole | {"post_processor": None})
        if whole["model"]["type"] != "Unigram":
            return fitted
        return blank.having_learned(encoder=_with_only(fitted(texts).words, fitted.standard()))


@dataclass(frozen=True)
class Distilled(Embedding):
    """Each token's vector when an encoder reads it alone, cut to its first principal components."""

    dim: Count = 128
    scale: Positive = 0.2
    name: NameOrFolder | None = None  # as `model.name` has it
    revision: str | None = None

    def __post_init__(self) -> None:
        import_extra("transformers", "transformer")

    def pretrained(self, words: list[str], texts: TrainingTexts) -> Arrays:
        """A vector for every word."""
        some = np.linspace(0, len(texts.train) - 1, _TEXTS_SAMPLED).astype(int)
        sample = [_spelled(" ".join(tokens)) for tokens in texts.train.select(some)]
        vectors = _encoder(self, sample).vectors(list(map(_spelled, words[len(RESERVED) :])))
        vectors -= vectors.mean(axis=0)
        axes = np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, : self.dim]
        axes = np.pad(axes, [(0, 0), (0, self.dim - axes.shape[1])])  # an encoder may have fewer
        return {"found": np.arange(len(RESERVED), len(words)), "vectors": vectors @ axes}


def _encoder(settings: EncoderTokenizer | Distilled, texts: list[str]) -> Frozen:
    """As a probe has it, so that a word that its teacher has answered is in the vector cache."""
    context = Context(device=choose_device("auto", large=True))
    return encoder_for(Encoder(settings.name, settings.revision), None, True, texts, context)


def _spelled(pieces: str) -> str:
    return _PIECE_MARK.sub("", pieces)


def _with_only(pieces: list[str], unigram: dict[str, Any]) -> dict[str, Any]:
    """Most pieces of a multilingual tokenizer are for other languages, and weigh many megabytes."""
    model, used = unigram["model"], set(pieces)
    unknown = model["vocab"][model["unk_id"]]
    kept = [unknown, *(each for each in model["vocab"] if each[0] in used and each != unknown)]
    return unigram | {"added_tokens": [], "model": model | {"vocab": kept, "unk_id": 0}}
