"""Tokenized corpora, kept in the cache and, for the next job of a sweep, in memory."""

import inspect
from collections.abc import Sequence
from pathlib import Path

from sentiment_lab.cache import Arrays, cached, digest, digest_file, pack_words, unpack_words
from sentiment_lab.text.tokenizers import Tokenizer
from sentiment_lab.text.tokens import Tokens

_recent: dict[str, Tokens] = {}  # the last two: training and validation texts


def tokenize_cached(tokenizer: Tokenizer, texts: Sequence[str], fingerprint: str) -> Tokens:
    def build() -> Arrays:
        tokens = tokenizer(texts)
        return {"words": pack_words(tokens.words), "ids": tokens.ids, "bounds": tokens.bounds}

    # The code is part of the key, since a user may edit a tokenizer of their own between runs.
    code = [digest_file(Path(inspect.getfile(part))) for part in type(tokenizer).__mro__[:-1]]
    key = digest([tokenizer.to_json(), code, fingerprint])
    if key not in _recent:
        for stale in list(_recent)[:-1]:
            del _recent[stale]
        entry = cached("tokens", key, build)
        _recent[key] = Tokens(unpack_words(entry["words"]), entry["ids"], entry["bounds"])
    return _recent[key]
