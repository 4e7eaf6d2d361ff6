"""Tokenizers: clean a text, cut it at whitespace, split each chunk, normalise each piece."""

import html
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import regex
from numpy.typing import NDArray

from sentiment_lab.importing import import_extra
from sentiment_lab.registry import kind_of, restore
from sentiment_lab.text.chunks import cut_at_whitespace
from sentiment_lab.text.tokens import Tokens

# Named tags only: in "<awful> film" or "a <b and c> d" the brackets hold the user's words.
_TAGS = (
    "a|b|blockquote|body|br|center|code|div|em|font|h[1-6]|hr|html|i|img|li|ol|p|pre|small|span"
    "|strong|sub|sup|table|tbody|td|th|tr|u|ul"
)
_MARKUP = re.compile(rf"</?(?i:{_TAGS})(?:\s+[\w-]+=[^<>]{{0,500}})?\s*/?>")
_ENTITY = r"&(?:[a-zA-Z]{2,8}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});"
_APOSTROPHE = r"(?:['’]|&#0?39;|&apos;|&rsquo;|&#8217;|&#x27;)"
# Scripts that put no spaces between words are cut into characters.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰ"
_LETTER = rf"[[\p{{L}}\p{{Nd}}_]--[{_UNSPACED}]]"
_LETTERS = rf"{_LETTER}[{_LETTER}\p{{M}}\u200c\u200d]*"
_WORD = regex.compile(
    rf"https?://[!-~]+|{_LETTERS}(?:{_APOSTROPHE}{_LETTERS})*|{_ENTITY}|\X", regex.VERSION1
)
# Characters that are each a token, unless a mark follows: a shortcut past the full pattern.
_PLAIN = "一-鿿，。！？、；：（）“”…～"
_PLAIN_CHINESE = re.compile(f"([{_PLAIN}]+)(?![^{_PLAIN}!-~])")
_CHARACTER = regex.compile(rf"{_ENTITY}|\X")
_HAN_RUN = regex.compile(r"(\p{Han}+)")
_PUNCTUATION = regex.compile(r"[\p{P}$+<=>^`|~]+")
# A variation selector, zero-width space or byte order mark makes one word look like two.
_INVISIBLE = re.compile("[\\s\ufe0e\ufe0f\u200b\ufeff]")
_SURROGATE = re.compile("[\ud800-\udfff]")  # half a character, from a cut or undecodable text


@dataclass
class Tokenizer:
    """Subclasses define `split`; those that learn also define `fit` and `refine`."""

    lowercase: bool = True
    markup: bool = False  # keep HTML tags and entities as they are written
    punctuation: bool = True
    fold_chinese: bool = False  # read Traditional characters as Simplified ones
    stop_words: Sequence[str] = ()
    learned: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        """A missing extra or a wrong setting shows here, before any data is read."""
        if self.fold_chinese:
            _converter()

    def __call__(self, texts: Sequence[str], spans: bool = False) -> Tokens:
        return self.refine(self.words(texts, spans))

    def split(self, chunk: str) -> list[str]:
        """Cut text without whitespace into pieces, each a substring, in order."""
        raise NotImplementedError

    def fit(self, texts: Sequence[str]) -> Self:
        """A tokenizer that has learned what it needs from the training texts."""
        return self

    def refine(self, words: Tokens) -> Tokens:
        return words

    def words(self, texts: Sequence[str], spans: bool = False) -> Tokens:
        pieces = cut_at_whitespace(list(map(self.clean, texts))).flat_map(self.split)
        if spans:
            pieces = replace(pieces, spans=self._locate(pieces, texts))
        return pieces.flat_map(self.normalise)

    def clean(self, text: str) -> str:
        """Keeps every character's position, so that spans hold for the original text."""
        if not self.markup and "<" in text:
            text = _MARKUP.sub(lambda tag: " " * len(tag[0]), text)
        if not text.isascii():
            text = _SURROGATE.sub(" ", text)
        if self.fold_chinese:
            text = _HAN_RUN.sub(lambda run: _simplify(run[0]), text)
        return text

    def normalise(self, piece: str) -> list[str]:
        """The one form that a piece is counted under, or nothing if it is dropped."""
        if not self.markup and "&" in piece:
            piece = re.sub(_ENTITY, lambda entity: html.unescape(entity[0]), piece)
        if not piece.isascii() or not piece.isprintable():
            piece = _INVISIBLE.sub("", unicodedata.normalize("NFKC", piece)).replace("’", "'")
        if self.lowercase:
            piece = piece.lower()
        if not self.punctuation:
            piece = _PUNCTUATION.sub("", piece)
        return [piece] if piece and piece not in self.stop_words else []

    def having_learned(self, **learned: Any) -> Self:
        fitted = replace(self)
        fitted.learned = learned
        return fitted

    def to_json(self) -> dict[str, Any]:
        settings = asdict(self)
        return {
            "kind": kind_of(type(self)),
            "learned": settings.pop("learned"),
            "settings": settings,
        }

    @staticmethod
    def from_json(saved: dict[str, Any], allow_code: Path | None = None) -> "Tokenizer":
        return restore(saved, allow_code)().having_learned(**saved["learned"])

    def _locate(self, pieces: Tokens, texts: Sequence[str]) -> NDArray[np.int64]:
        spans = []
        for text, own in zip(map(self.clean, texts), pieces, strict=True):
            end = 0
            for piece in own:
                end = text.index(piece, end) + len(piece)
                spans.append((end - len(piece), end))
        return np.array(spans, np.int64).reshape(-1, 2)


class WordTokenizer(Tokenizer):
    """Words, punctuation marks and emoji; single characters in Chinese, Japanese or Thai."""

    def split(self, chunk: str) -> list[str]:
        if chunk.isascii():
            return _split_words(chunk)
        pieces: list[str] = []
        for position, run in enumerate(_PLAIN_CHINESE.split(chunk)):
            pieces += run if position % 2 or len(run) < 2 else _split_words(run)
        return pieces


class CharTokenizer(Tokenizer):
    """Characters as a reader sees them: marks stay with their letters."""

    def split(self, chunk: str) -> list[str]:
        return _CHARACTER.findall(chunk)


class WhitespaceTokenizer(Tokenizer):
    def split(self, chunk: str) -> list[str]:
        return [chunk]


class JiebaTokenizer(WordTokenizer):
    """Chinese words from jieba's dictionary; everything else as `WordTokenizer` has it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._cut = import_extra("rjieba", "chinese").cut

    def split(self, chunk: str) -> list[str]:
        pieces: list[str] = []
        for position, run in enumerate(_HAN_RUN.split(chunk)):
            pieces += self._cut(run) if position % 2 else super().split(run)
        return pieces


def _split_words(text: str) -> list[str]:
    return [text] if text.isascii() and text.isalnum() else _WORD.findall(text)


def _simplify(han: str) -> str:
    simplified: str = _converter().convert(han)
    return simplified if len(simplified) == len(han) else "".join(map(_converter().convert, han))


@cache
def _converter() -> Any:
    return import_extra("opencc", "chinese").OpenCC("t2s")
