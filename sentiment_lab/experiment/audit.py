"""Auditing the data that some overrides describe, without importing any model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sentiment_lab.analysis.audit.findings import audit
from sentiment_lab.config.checks import check_values
from sentiment_lab.config.compose import Composer
from sentiment_lab.config.resolved import build
from sentiment_lab.errors import UserError
from sentiment_lab.settings import Count
from sentiment_lab.text.stored import tokenize_cached


@dataclass
class _Cut:
    max_length: Count


def audit_config(words: Sequence[str], config_dir: Path | None) -> dict[str, Any]:
    """The audit's findings on the data set, with the tokens of the chosen tokenizer."""
    composer = Composer(config_dir, only=("dataset", "tokenizer", "max_length"))
    typed = composer.parse(words, False)
    composed = composer.compose([values[0] for values in typed.values()])
    config = composed.config
    if "tokenizer" not in config:
        raise UserError(
            "An audit counts the tokens of tokenizer=, which this model lacks. Leave out model=."
        )
    composer.refuse_unused([composed], typed.keys() - composer.groups.keys())
    check_values(config, [_Cut])
    corpus = build(config["dataset"]).load()
    if not len(corpus.train):  # no model that counts tokens can learn from it
        return audit(corpus)
    tokenizer = build(config["tokenizer"]).fit(corpus.train.texts)
    tokens = {
        name: tokenize_cached(tokenizer, split.texts, split.fingerprint)
        for name, split in (("train", corpus.train), ("val", corpus.val))
    }
    return audit(corpus, tokens, config.get("max_length"))
