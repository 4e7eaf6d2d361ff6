"""Tokenized corpora, kept in the cache."""

import inspect
from collections.abc import Sequence
from pathlib import Path

from sentiment_lab.cache import Arrays, cached, digest_file, pack_words, unpack_words
from sentiment_lab.text.tokenizers import Tokenizer
from sentiment_lab.text.tokens import Tokens


def tokenize_cached(tokenizer: Tokenizer, texts: Sequence[str], fingerprint: str) -> Tokens:
    def build() -> Arrays:
        tokens = tokenizer(texts)
        return {"words": pack_words(tokens.words), "ids": tokens.ids, "bounds": tokens.bounds}

    # The code is part of the key, since a user may edit a tokenizer of their own between runs.
    code = [digest_file(Path(inspect.getfile(part))) for part in type(tokenizer).__mro__[:-1]]
    entry = cached("tokens", [tokenizer.to_json(), code, fingerprint], build)
    return Tokens(unpack_words(entry["words"]), entry["ids"], entry["bounds"])
