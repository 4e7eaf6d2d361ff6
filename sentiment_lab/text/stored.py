"""Tokenized corpora, kept in the cache and, for the next job of a sweep, in memory."""

import inspect
from collections.abc import Sequence
from pathlib import Path

from sentiment_lab.cache import (
    Arrays,
    Recent,
    cached,
    digest,
    digest_file,
    pack_words,
    unpack_words,
)
from sentiment_lab.text.tokenizers import Tokenizer
from sentiment_lab.text.tokens import Tokens

_recent = Recent[Tokens](2)  # training and validation texts


def tokenize_cached(tokenizer: Tokenizer, texts: Sequence[str], fingerprint: str) -> Tokens:
    """The tokens of the texts that `fingerprint` stands for, from the cache if it has them."""

    def build() -> Arrays:
        tokens = tokenizer(texts)
        return {"words": pack_words(tokens.words), "ids": tokens.ids, "bounds": tokens.bounds}

    def load() -> Tokens:
        entry = cached("tokens", key, build)
        return Tokens(unpack_words(entry["words"]), entry["ids"], entry["bounds"])

    # The code is part of the key, since a user may edit a tokenizer of their own between runs.
    code = [digest_file(Path(inspect.getfile(part))) for part in type(tokenizer).__mro__[:-1]]
    key = digest([tokenizer.to_json(), code, fingerprint])
    return _recent.get(key, load)
