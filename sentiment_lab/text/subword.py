"""Byte-pair encoding, learned from the training texts with Hugging Face tokenizers."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from ..importing import import_extra
from ..settings import Count
from .standard import word_rules
from .tokenizers import WordTokenizer
from .tokens import Tokens

_WORD_START = "▁"


@dataclass
class SubwordTokenizer(WordTokenizer):
    """Words cut into frequent pieces, so that rare and misspelt ones are partly known."""

    size: Count = 8000  # pieces to learn; every character seen is one, even past this number

    libraries = ("tokenizers",)

    def __post_init__(self) -> None:
        super().__post_init__()
        import_extra("tokenizers", "subword")

    def fit(self, texts: Sequence[str]) -> Self:
        """Learn the pieces."""
        library = import_extra("tokenizers", "subword")
        encoder = library.Tokenizer(library.models.BPE(unk_token="<unk>"))
        encoder.pre_tokenizer = library.pre_tokenizers.WhitespaceSplit()
        trainer = library.trainers.BpeTrainer(
            vocab_size=self.size, min_frequency=2, special_tokens=["<unk>"], show_progress=False
        )
        marked = self.words(texts).flat_map(lambda word: [_marked(word)])
        encoder.train_from_iterator(map(" ".join, marked), trainer)
        return self.having_learned(encoder=json.loads(encoder.to_str()))

    def refine(self, words: Tokens) -> Tokens:
        """Cut each word into the pieces that were learned."""
        cut = self._model.tokenize
        return words.flat_map(lambda word: [piece.value for piece in cut(_marked(word))])

    def standard(self) -> dict[str, Any] | None:
        """The pieces, behind the rules that find words."""
        rules = word_rules(self, _WORD_START)
        return rules and self.learned["encoder"] | rules | {"added_tokens": []}

    @cached_property
    def _model(self) -> Any:
        library = import_extra("tokenizers", "subword")
        return library.Tokenizer.from_str(json.dumps(self.learned["encoder"])).model


def _marked(word: str) -> str:
    # A mark on single characters would double the length of Chinese text for nothing.
    return _WORD_START + word if len(word) > 1 else word
