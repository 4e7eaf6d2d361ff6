"""Telling English from everything else."""

from collections.abc import Sequence

from sentiment_lab.text.tokenizers import WordTokenizer

# Together a fifth of English, and hardly words of any other language.
_ENGLISH = "the and of it that this with you for but not have are they my from very be".split()  # noqa: SIM905


def is_english(texts: Sequence[str]) -> bool:
    """Whether the texts as a whole are English, going by its commonest words."""
    tokens = WordTokenizer()(texts)
    pairs = zip(tokens.words, tokens.counts.tolist(), strict=True)
    words = {word: count for word, count in pairs if word[0].isalpha()}
    english = sum(words.get(word, 0) for word in _ENGLISH)
    foreign = sum(count for word, count in words.items() if not word.isascii())
    return english > 0.08 * sum(words.values()) and foreign < 0.02 * sum(words.values())
