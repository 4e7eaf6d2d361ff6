"""The tokenizer of a pretrained encoder, run from its standard file by Hugging Face tokenizers."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np

from ..errors import UserError
from ..importing import import_extra
from .tokenizers import Tokenizer
from .tokens import Tokens


@dataclass
class PretrainedTokenizer(Tokenizer):
    """Cuts texts as an encoder does. Its own file says how to normalise them."""

    prefix: str = ""  # goes before each text
    marks: bool = False  # whether a text gets the encoder's tokens for its start and end

    libraries = ("tokenizers",)

    @classmethod
    def of(cls, tokenizer: Any, prefix: str = "", marks: bool = False) -> Self:
        """From a tokenizer of the `transformers` library."""
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise UserError(
                f"The encoder's {type(tokenizer).__name__} has no tokenizer.json, so it runs only "
                "within transformers. Choose another model.name."
            )
        encoder = json.loads(tokenizer.backend_tokenizer.to_str())
        encoder |= {"truncation": None, "padding": None}  # a `Batcher` does both
        return cls(prefix=prefix, marks=marks).having_learned(encoder=encoder)

    def ids(self, texts: Sequence[str]) -> Tokens:
        """The tokens under the encoder's own numbers, without their words."""
        cleaned = [self.prefix + self.clean(text) for text in texts]
        encoded = self._encoder.encode_batch_fast(cleaned, add_special_tokens=self.marks)
        ids = [text.ids for text in encoded]
        flat = np.fromiter(chain.from_iterable(ids), np.int32)
        return Tokens([], flat, np.cumsum([0, *map(len, ids)]))

    def words(self, texts: Sequence[str], spans: bool = False) -> Tokens:
        """The tokens as the encoder spells them, such as `##ing`. They have no spans."""
        tokens = self.ids(texts)
        distinct, ids = np.unique(tokens.ids, return_inverse=True)
        words = list(map(self._encoder.id_to_token, distinct.tolist()))
        return replace(tokens, words=words, ids=ids.astype(np.int32))

    def pieces(self) -> list[str]:
        """All its tokens, in the order of the encoder's numbers."""
        numbers = self._encoder.get_vocab()
        return sorted(numbers, key=numbers.__getitem__)

    def standard(self) -> dict[str, Any]:
        """The encoder's own file."""
        return self.learned["encoder"]

    @cached_property
    def _encoder(self) -> Any:
        library = import_extra("tokenizers", "subword")
        return library.Tokenizer.from_str(json.dumps(self.learned["encoder"]))
