"""From texts to the ids that an exported graph reads."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from .batching import Batcher
from .pretrained import PretrainedTokenizer
from .tokenizers import MARKUP, Tokenizer
from .tokens import Tokens
from .vocabulary import Vocabulary


@dataclass(frozen=True)
class Reader:
    """A tokenizer, the numbers of its tokens, and the rule that cuts a long text."""

    tokenizer: Tokenizer
    vocabulary: Vocabulary | None  # None for a pretrained encoder's own numbers
    batcher: Batcher

    def encode(self, texts: Sequence[str]) -> Tokens:
        """The texts' tokens, under the numbers that the graph knows."""
        if self.vocabulary is not None:
            return self.vocabulary.encode(self.tokenizer(texts))
        assert isinstance(self.tokenizer, PretrainedTokenizer)
        return self.tokenizer.ids(texts)

    def words(self) -> list[str]:
        """The tokens that the graph knows, with the commoner ones first."""
        if self.vocabulary is not None:
            return self.vocabulary.words
        assert isinstance(self.tokenizer, PretrainedTokenizer)
        return self.tokenizer.pieces()

    def save(self, folder: Path, suffix: str) -> dict[str, Any]:
        """Write files whose names end in `suffix`, and return the settings that `load` will get."""
        settings: dict[str, Any] = {"batcher": asdict(self.batcher)}
        saved = self.tokenizer.to_json()
        if standard := self.tokenizer.standard():
            settings["tokenizer"] = {"kind": saved["kind"], "settings": saved["settings"]}
            settings["blank"] = None if self.tokenizer.markup else MARKUP  # for other languages
        _write(folder / f"tokenizer{suffix}.json", standard or saved)
        if self.vocabulary is not None:
            _write(folder / f"vocabulary{suffix}.json", self.vocabulary.words)
        return settings

    @classmethod
    def load(cls, folder: Path, suffix: str, settings: dict[str, Any]) -> Self:
        """The reader that was saved."""
        saved = json.loads((folder / f"tokenizer{suffix}.json").read_bytes())
        if "tokenizer" in settings:  # the file is the standard one
            saved = settings["tokenizer"] | {"learned": {"encoder": saved}}
        words = folder / f"vocabulary{suffix}.json"
        vocabulary = Vocabulary(json.loads(words.read_bytes())) if words.exists() else None
        return cls(Tokenizer.from_json(saved), vocabulary, Batcher(**settings["batcher"]))


def suffix_of(position: int) -> str:
    """What ends the names of a reader's files and inputs: nothing for the first, then `_2`."""
    return f"_{position + 1}" if position else ""


def _write(path: Path, value: Any) -> None:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    path.write_text(text, encoding="utf-8", errors="backslashreplace")
