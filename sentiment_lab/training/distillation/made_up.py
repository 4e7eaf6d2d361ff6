"""Short texts made from real ones, for a teacher to answer.

Each follows from the text that it is made of, and not from its place in the file. So another
split, or a file that has grown, makes mostly the same ones, and finds them in the vector cache.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random

import regex

_MOST_FROM_A_TEXT = 40
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# With the space before it. In a script without spaces, two characters stand for a word.
_WORD = regex.compile(rf"\s*+(?:(?:[{_UNSPACED}]\p{{M}}*){{1,2}}|[^\s{_UNSPACED}]+)")


def made_up(texts: Sequence[str], words: Sequence[str], count: int) -> list[str]:
    """Up to `count` new texts: spans, splices of two, and spans with one of `words` put in."""
    # Shuffled by their content, since a file may be sorted by label.
    sources = sorted(set(filter(str.strip, texts)), key=lambda text: Random(_seed(text)).random())
    return list(islice(_new(sources, words), count))


def _new(texts: list[str], words: Sequence[str]) -> Iterator[str]:
    known = {*texts, *words}
    for turn in range(_MOST_FROM_A_TEXT):
        for at, text in enumerate(texts):
            made = _one(text, texts[(at + turn // 4 + 1) % len(texts)], words, turn).strip()
            if made not in known:
                known.add(made)
                yield made


def _one(text: str, other: str, words: Sequence[str], turn: int) -> str:
    chance, kind = Random(_seed(f"{turn} {text}")), turn % 4

    def span(source: str, least: int, most: int) -> list[str]:
        own = _WORD.findall(f" {source.strip()}")
        size = min(chance.randint(least, most), len(own))
        start = chance.randint(0, len(own) - size)
        return own[start : start + size]

    if kind == 0:
        return "".join(span(text, 2, 6))
    if kind == 1:  # how one verdict weighs against another
        return "".join(span(text, 3, 9) + span(other, 3, 9))
    if kind == 2 and words:  # a word that the texts may lack, among others
        made = span(text, 3, 8)
        made[chance.randrange(len(made))] = f" {chance.choice(words)}"
        return "".join(made)
    return "".join(span(text, 6, 16))


def _seed(text: str) -> bytes:
    return text.encode(errors="replace")
