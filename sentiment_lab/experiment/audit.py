"""Auditing the data that some overrides describe, without importing any model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sentiment_lab.analysis.audit.findings import audit
from sentiment_lab.config.checks import check_values
from sentiment_lab.config.compose import Composer
from sentiment_lab.config.overrides import parse
from sentiment_lab.config.resolved import build
from sentiment_lab.errors import UserError, suggest
from sentiment_lab.settings import Count
from sentiment_lab.text.stored import tokenize_cached


def audit_config(words: Sequence[str], config_dir: Path | None) -> dict[str, Any]:
    composer = Composer(config_dir)
    overrides = [values[0] for values in parse(words, False, composer.options).values()]
    composed = composer.compose(overrides, only=("dataset", "tokenizer", "max_length"))
    if "tokenizer" not in composed.config:
        raise UserError(
            "An audit counts the tokens of tokenizer=, which this model lacks. Leave out model=."
        )
    for override in overrides:
        if override not in composed.used and override.key not in composer.groups:
            raise UserError(
                f"'{override.key}' is not a setting of the data set or the tokenizer. "
                + suggest(override.key, composed.keys)
            )
    check_values(composed.config, [_Cut])
    corpus = build(composed.config["dataset"]).load()
    tokenizer = build(composed.config["tokenizer"]).fit(corpus.train.texts)
    tokens = {
        name: tokenize_cached(tokenizer, split.texts, split.fingerprint)
        for name, split in (("train", corpus.train), ("val", corpus.val))
    }
    return audit(corpus, tokens, composed.config.get("max_length"))


class _Cut:
    def __init__(self, max_length: Count) -> None: ...
