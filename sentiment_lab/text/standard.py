"""The rules of `WordTokenizer` in the terms of Hugging Face tokenizers, for other languages.

Python never reads them. They part from ours only on rare HTML entities and compatibility forms.
"""

import html
from typing import Any

import regex

from ..unicode import nfkc
from .tokenizers import ENTITY, UNSPACED, Tokenizer

Step = dict[str, Any]

_ENTITIES = "&#39; &#039; &#x27; &apos; &rsquo; &#8217; &quot; &lt; &gt; &nbsp; &amp;".split()  # noqa: SIM905
_LIGATURES = "…‼⁉™½¼¾℃"  # one token each, though NFKC writes them with several characters
_CASES = {"ß": "ss", "ς": "σ", "ı": "i", "i\u0307": "i"}  # what `fold_case` adds to lower case
_LETTER = rf"(?![{UNSPACED}])[\p{{L}}\p{{Nd}}_]"
_LETTERS = rf"{_LETTER}(?:{_LETTER}|[\p{{M}}\u200c\u200d])*"
_GRAPHEME = r"[🇦-🇿]{2}|\S(?:\u200d\p{So}?|[\p{M}\u200c🏻-🏿])*"


def word_rules(tokenizer: Tokenizer, mark: str) -> dict[str, Step] | None:
    """A normalizer and a pre-tokenizer. A word of several characters starts with `mark`."""
    if tokenizer.fold_chinese or not tokenizer.punctuation:
        return None
    entities = [] if tokenizer.markup else _ENTITIES
    cases = _CASES if tokenizer.fold_case else {}
    normalizers = [
        *(_replace(entity, html.unescape(entity)) for entity in entities),
        *(_replace(sign, f" {mark}{nfkc(sign)} ") for sign in _LIGATURES),
        _replace("[\ufe0e\ufe0f]", ""),
        _replace("[\u200b\ufeff]", " "),
        {"type": "NFKC"},
        _replace("’", "'"),
    ]
    if tokenizer.lowercase:
        normalizers += [{"type": "Lowercase"}, *map(_replace, cases, cases.values())]
    words = [rf"{mark}\S+", "https?://[!-~]+", f"{_LETTERS}(?:'{_LETTERS})*", ENTITY, _GRAPHEME]
    steps = [
        _split("|".join(words), keep_matches=True),
        {"type": "Metaspace", "replacement": mark, "prepend_scheme": "always", "split": False},
        _split(f"^{mark}(?=.$)", keep_matches=False),
    ]
    if dropped := "|".join(map(regex.escape, sorted(tokenizer.dropped_words))):
        steps.append(_split(f"^{mark}?(?:{dropped})$", keep_matches=False))
    return {
        "normalizer": {"type": "Sequence", "normalizers": normalizers},
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps},
    }


def _replace(pattern: str, content: str) -> Step:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": content}


def _split(pattern: str, keep_matches: bool) -> Step:
    search = {"Regex": pattern}
    return {"type": "Split", "pattern": search, "behavior": "Removed", "invert": keep_matches}
