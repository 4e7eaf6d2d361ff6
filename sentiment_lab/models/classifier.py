"""A fitted model: texts to logits, saved as JSON and safetensors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self, runtime_checkable

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from sentiment_lab.cache import Arrays
from sentiment_lab.files import read_json, write_json
from sentiment_lab.text.batching import Batcher
from sentiment_lab.text.reader import Reader
from sentiment_lab.text.tokenizers import Tokenizer
from sentiment_lab.text.tokens import Tokens
from sentiment_lab.text.vocabulary import UNKNOWN, Vocabulary

if TYPE_CHECKING:
    from sentiment_lab.models.graphs.graph import Graph

Logits = NDArray[np.float32]  # (texts, classes)

_WHOLE_TEXTS = Batcher(2**31 - 1, "start")


@dataclass(frozen=True)
class Outputs:
    """What a classifier makes of some texts, before any calibration."""

    logits: Logits
    known: NDArray[np.bool_]  # false for a text without a token that it knows, such as a blank one

    def take(self, rows: NDArray[Any]) -> "Outputs":
        """Some of the texts, by their positions or a mask."""
        return Outputs(self.logits[rows], self.known[rows])


class Classifier(Protocol):
    """What a learner returns."""

    @property
    def parameters(self) -> int: ...

    def outputs(self, texts: Sequence[str]) -> Outputs: ...

    def save(self, folder: Path) -> dict[str, Any]:
        """Write files into `folder`, and return the settings that `load` will get."""

    @classmethod
    def load(cls, folder: Path, settings: dict[str, Any], allow_code: Path | None) -> Self: ...


@runtime_checkable
class Exportable(Protocol):
    """A classifier that can write itself as ONNX."""

    def graph(self, graph: "Graph") -> tuple[str, str]:
        """Append what `outputs` computes, and return the names of the logits and of `known`."""


@dataclass
class TokenClassifier:
    """A classifier that reads the ids of its own tokenizer and vocabulary."""

    tokenizer: Tokenizer
    vocabulary: Vocabulary

    def token_logits(self, tokens: Tokens) -> Logits:
        """Score tokens that are numbered by `vocabulary`."""
        raise NotImplementedError

    def state(self) -> tuple[dict[str, Any], Arrays]:
        """The settings and the arrays to save."""
        raise NotImplementedError

    @classmethod
    def fields_from(
        cls, settings: dict[str, Any], arrays: Arrays, allow_code: Path | None
    ) -> dict[str, Any]:
        """The subclass's own fields, from what `state` returned."""
        raise NotImplementedError

    def word_vectors(self) -> NDArray[np.float32] | None:
        """A row for each word of the vocabulary, if the model has an embedding."""
        return None

    @property
    def parameters(self) -> int:
        return sum(array.size for array in self.state()[1].values() if array.dtype.kind == "f")

    def encode(self, texts: Sequence[str], spans: bool = False) -> Tokens:
        """The texts' tokens, numbered by `vocabulary`."""
        return self.vocabulary.encode(self.tokenizer(texts, spans))

    def outputs(self, texts: Sequence[str]) -> Outputs:
        tokens = self.encode(texts)
        return Outputs(self.token_logits(tokens), self.knows(tokens))

    def knows(self, tokens: Tokens) -> NDArray[np.bool_]:
        """For each text, whether the model reads a token of its vocabulary there."""
        return count_by_text(tokens, tokens.ids > UNKNOWN) > 0

    def graph_inputs(
        self, graph: "Graph", batcher: Batcher = _WHOLE_TEXTS, batch_tokens: int = 8192
    ) -> tuple[str, str, str]:
        """For a subclass's `graph`: the ids, the lengths, and what `knows` says of them."""
        ids, lengths = graph.read(Reader(self.tokenizer, self.vocabulary, batcher), batch_tokens)
        return ids, lengths, graph.Greater(graph.ReduceMax(ids, [1], keepdims=0), UNKNOWN)

    def save(self, folder: Path) -> dict[str, Any]:
        settings, arrays = self.state()
        write_json(folder / "tokenizer.json", self.tokenizer.to_json())
        write_json(folder / "vocabulary.json", self.vocabulary.words)
        # safetensors silently scrambles an array that is not C-contiguous.
        contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        (folder / "weights.safetensors").write_bytes(safetensors.numpy.save(contiguous))
        return settings

    @classmethod
    def load(cls, folder: Path, settings: dict[str, Any], allow_code: Path | None) -> Self:
        arrays = safetensors.numpy.load_file(folder / "weights.safetensors")
        return cls(
            Tokenizer.from_json(read_json(folder / "tokenizer.json"), allow_code),
            Vocabulary(read_json(folder / "vocabulary.json")),
            **cls.fields_from(settings, arrays, allow_code),
        )


def one_against_rest(classes: int) -> range:
    """The classes that need a binary model of their own. Of two, the first stays at zero."""
    return range(1, 2) if classes == 2 else range(classes)


def reads_any(
    batcher: Batcher, tokens: Tokens, counts: Callable[[NDArray[Any]], Any], beyond: int = 0
) -> NDArray[np.bool_]:
    """For each text, whether more than `beyond` of the ids that are left after its cut count."""
    found = count_by_text(tokens, counts(tokens.ids))
    lost = tokens.lengths - batcher.max_length
    if len(cut := np.flatnonzero((lost > 0) & (found - lost <= beyond))):
        found[cut] = counts(batcher.pad(tokens, cut)[0]).sum(axis=1)
    return found > beyond


def count_by_text(tokens: Tokens, counted: NDArray[np.bool_]) -> NDArray[np.int64]:
    """How many of each text's tokens are `counted`."""
    return tokens.lengths - np.diff(np.flatnonzero(~counted).searchsorted(tokens.bounds))
