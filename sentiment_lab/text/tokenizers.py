"""Tokenizers: clean a text, split it into pieces, and normalise each piece."""

import html
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property, partial, wraps
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import regex
from numpy.typing import NDArray

from ..importing import import_extra
from ..registry import kind_of, restore
from ..unicode import fold_case, nfkc
from .chinese import CHINESE, cut_characters, has_much_chinese
from .chunks import cut_at_whitespace
from .tokens import Tokens

Owner = TypeVar("Owner")

# Named tags only: in "<awful> film" or "a <b and c> d" the brackets hold the user's words.
_TAGS = (
    "a|b|blockquote|body|br|center|code|div|em|font|h[1-6]|hr|html|i|img|li|ol|p|pre|small|span"
    "|strong|sub|sup|table|tbody|td|th|tr|u|ul"
)
# Exports hand this to other languages, so it has only the syntax that all of them know.
MARKUP = rf"</?(?:{_TAGS})(?:\s+[\w-]+=(?:[^<>]{{500}}|[^<>]{{0,499}}(?![^<>])))?\s*/?>"
_MARKUP = re.compile(MARKUP, re.IGNORECASE)
ENTITY = r"&(?:[a-zA-Z]{2,8}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});"
_APOSTROPHE = r"(?:['’]|&#0?39;|&apos;|&rsquo;|&#8217;|&#x27;)"
# Scripts that put no spaces between words are cut into characters.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰ"
_LETTER = rf"[[\p{{L}}\p{{Nd}}_]--[{UNSPACED}]]"
_LETTERS = rf"{_LETTER}[{_LETTER}\p{{M}}\u200c\u200d]*"
# Flags come first, because for each of them `\X` would count all the flags before it.
_GRAPHEME = r"\p{Regional_Indicator}{2}(?=\p{Regional_Indicator})|\X"


def _word_pattern(letters: str, character: str) -> str:
    return rf"https?://[!-~]+|{letters}(?:{_APOSTROPHE}{letters})*|{ENTITY}|{character}"


_WORD = regex.compile(_word_pattern(_LETTERS, _GRAPHEME), regex.VERSION1)
_ASCII_WORD = re.compile(_word_pattern(r"\w+", "."), re.ASCII)  # the same for ASCII, and quicker
# Characters that are each a token, unless a mark follows: a shortcut past the full pattern.
_PLAIN_CHINESE = re.compile(f"([{CHINESE}]+)(?![^{CHINESE}!-~])")
_CHARACTER = regex.compile(rf"{ENTITY}|{_GRAPHEME}")
_HAN_RUN = regex.compile(r"(\p{Han}+)")
_PUNCTUATION = regex.compile(r"[\p{P}$+<=>^`|~]+")
# A variation selector, zero-width space or byte order mark makes one word look like two.
_INVISIBLE = re.compile("[\\s\ufe0e\ufe0f\u200b\ufeff]")
_SURROGATE = re.compile("[\ud800-\udfff]")  # half a character, from a cut or undecodable text
# What a tokenizer did that was saved without these settings.
_FORMAT_1 = {"fold_case": False, "whole_texts": False}


def by_chunks(split: Callable[[Owner, str], list[str]]) -> Callable[[Owner, str], list[str]]:
    """Marks a tokenizer's `split` that needs to see only what stands between two spaces.

    It is then called once for each distinct chunk of all the texts, which is much faster.
    A subclass that overrides it gets whole texts again, and may hand them to `super().split`.
    """

    @wraps(split)
    def split_text(self: Owner, text: str) -> list[str]:
        return [piece for chunk in text.split() for piece in split(self, chunk)]

    split_text.of_chunk = split  # type: ignore[attr-defined]
    return split_text


@dataclass
class Tokenizer:
    """Turns texts into tokens. Subclasses define `split`; those that learn, `fit` and `refine`."""

    lowercase: bool = True
    markup: bool = False  # keep HTML tags and entities as they are written
    punctuation: bool = True
    fold_chinese: bool = False  # read Traditional characters as Simplified ones
    stop_words: Sequence[str] = ()
    # Lower case also joins the letters that share a capital, as ß and ss, or the Turkish ı and i.
    fold_case: bool = field(default=True, kw_only=True)
    whole_texts: bool = field(default=True, kw_only=True)  # False gives any `split` chunks
    learned: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    libraries: ClassVar[tuple[str, ...]] = ()  # those that an export needs for it

    def __post_init__(self) -> None:
        """A missing extra or a wrong setting shows here, before any data is read."""
        if self.fold_chinese:
            _converter()

    def __call__(self, texts: Sequence[str], spans: bool = False) -> Tokens:
        """The texts' tokens; with `spans`, also their places, if `split` gives substrings."""
        return self.refine(self.words(texts, spans))

    def split(self, text: str, /) -> list[str]:
        """Cut a whole cleaned text into pieces. See `by_chunks` for a faster way."""
        raise NotImplementedError

    def fit(self, texts: Sequence[str]) -> Self:
        """A tokenizer that has learned what it needs from the training texts."""
        return self

    def refine(self, words: Tokens) -> Tokens:
        """Rewrite the normalised words with what `fit` learned."""
        return words

    def words(self, texts: Sequence[str], spans: bool = False) -> Tokens:
        """The tokens before `refine`, which is what `fit` learns from."""
        pieces = self._pieces(list(map(self.clean, texts)))
        if spans:
            pieces = replace(pieces, spans=self._locate(pieces, texts))
        return pieces.flat_map(self.normalise)

    def clean(self, text: str) -> str:
        """Blank out markup. Every character keeps its position, so spans hold for the original."""
        if not self.markup and "<" in text:
            text = _MARKUP.sub(lambda tag: " " * len(tag[0]), text)
        if not text.isascii():
            text = _SURROGATE.sub(" ", text)
        if self.fold_chinese:
            text = _HAN_RUN.sub(lambda run: _simplify(run[0]), text)
        return text

    def normalise(self, piece: str) -> list[str]:
        """The one form that a piece is counted under, or nothing if it is dropped."""
        return self._normalise(piece, self._lower)

    def standard(self) -> dict[str, Any] | None:
        """Its `tokenizer.json` for Hugging Face tokenizers, if that library can cut as it does."""
        return None

    def having_learned(self, **learned: Any) -> Self:
        """A copy that holds `learned`: JSON values, which are saved with the model."""
        fitted = replace(self)
        fitted.learned = learned
        return fitted

    def to_json(self) -> dict[str, Any]:
        """The kind, the settings and what was learned, for `from_json`."""
        settings = asdict(self)
        return {
            "kind": kind_of(type(self)),
            "learned": settings.pop("learned"),
            "settings": settings,
        }

    @staticmethod
    def from_json(saved: dict[str, Any], allow_code: Path | None = None) -> "Tokenizer":
        """The tokenizer that was saved. A user's class is looked for in `allow_code`."""
        saved = saved | {"settings": _FORMAT_1 | saved["settings"]}
        return restore(saved, allow_code)().having_learned(**saved["learned"])

    def _pieces(self, texts: Sequence[str]) -> Tokens:
        by_characters = type(self).split in (WordTokenizer.split, CharTokenizer.split)
        if by_characters and has_much_chinese(texts):  # which has no spaces to make chunks repeat
            return cut_characters(texts, self.split)
        if of_chunk := getattr(self.split, "of_chunk", None):
            return cut_at_whitespace(texts).flat_map(partial(of_chunk, self))
        if not self.whole_texts:
            return cut_at_whitespace(texts).flat_map(self.split)
        # Vocabularies and files of vectors hold no word with a space in it.
        pieces = Tokens.collect(map(self.split, texts))
        return pieces.flat_map(lambda piece: ["_".join(piece.split())])

    def _normalise(self, piece: str, lower: Callable[[str], str]) -> list[str]:
        if not self.markup and "&" in piece:
            piece = re.sub(ENTITY, lambda entity: html.unescape(entity[0]), piece)
        if not piece.isascii() or not piece.isprintable():
            piece = _INVISIBLE.sub("", nfkc(piece)).replace("’", "'")
        if self.lowercase:
            piece = lower(piece)
        if not self.punctuation:
            piece = _PUNCTUATION.sub("", piece)
        return [piece] if piece and piece not in self.dropped_words else []

    @cached_property
    def _lower(self) -> Callable[[str], str]:
        return fold_case if self.fold_case else str.lower

    @cached_property
    def dropped_words(self) -> set[str]:
        """The stop words, in the forms that `normalise` gives."""
        folded = map(fold_case, self.stop_words) if self.lowercase and self.fold_case else ()
        return {*self.stop_words, *folded}

    def _locate(self, pieces: Tokens, texts: Sequence[str]) -> NDArray[np.int64] | None:
        spans = []
        for text, own in zip(map(self.clean, texts), pieces, strict=True):
            end = 0
            for piece in own:
                if (start := text.find(piece, end)) < 0:
                    return None
                end = start + len(piece)
                spans.append((start, end))
        return np.array(spans, np.int64).reshape(-1, 2)


class WordTokenizer(Tokenizer):
    """Words, punctuation marks and emoji; single characters in Chinese, Japanese or Thai."""

    @by_chunks
    def split(self, chunk: str) -> list[str]:
        """Words with their apostrophes, links, and each other character with its marks."""
        return _split_chunk(chunk)


class CharTokenizer(Tokenizer):
    """Characters as a reader sees them: marks stay with their letters."""

    @by_chunks
    def split(self, chunk: str) -> list[str]:
        """Grapheme clusters and HTML entities."""
        return _CHARACTER.findall(chunk)


class WhitespaceTokenizer(Tokenizer):
    """Whatever stands between spaces, for texts that are already cut into words."""

    @by_chunks
    def split(self, chunk: str) -> list[str]:
        """The chunk as it is."""
        return [chunk]


class JiebaTokenizer(WordTokenizer):
    """Chinese words from jieba's dictionary; everything else as `WordTokenizer` has it."""

    libraries = ("rjieba",)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._cut = import_extra("rjieba", "chinese").cut

    @by_chunks
    def split(self, chunk: str) -> list[str]:
        """Runs of Chinese characters go to jieba."""
        pieces: list[str] = []
        for position, run in enumerate(_HAN_RUN.split(chunk)):
            pieces += self._cut(run) if position % 2 else _split_chunk(run)
        return pieces


def _split_chunk(chunk: str) -> list[str]:
    if chunk.isascii():
        return [chunk] if chunk.isalnum() else _ASCII_WORD.findall(chunk)
    pieces: list[str] = []
    for position, run in enumerate(_PLAIN_CHINESE.split(chunk)):
        pieces += run if position % 2 or len(run) < 2 else _WORD.findall(run)
    return pieces


def _simplify(han: str) -> str:
    simplified: str = _converter().convert(han)
    return simplified if len(simplified) == len(han) else "".join(map(_converter().convert, han))


@cache
def _converter() -> Any:
    return import_extra("opencc", "chinese").OpenCC("t2s")
