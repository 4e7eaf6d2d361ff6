"""Cutting texts at whitespace. sentiment_lab has Arrow do this, which an export does without."""

from collections.abc import Sequence

from .tokens import Tokens


def cut_at_whitespace(texts: Sequence[str]) -> Tokens:
    """What stands between the spaces of each text."""
    return Tokens.collect(map(str.split, texts))
