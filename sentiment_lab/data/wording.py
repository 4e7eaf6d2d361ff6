"""What is left of a text without the parts in which its copies differ.

Runs store hashes of these forms, so a change here hides their training texts from `evaluate`.
"""

import re
import string
from collections.abc import Iterable, Sequence

import regex

from sentiment_lab.unicode import fold_case, nfkc

# In bytes of UTF-8: about four English words or six Chinese characters. Shorter texts are
# alike by chance, and a number or a last word may be all that they say.
MIN_LETTERS = 16

_DIGITS = string.digits.encode()
_LOWER = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_ASCII_NOISE = bytes(code for code in range(128) if not chr(code).isalnum())
_NOISE_AND_DIGITS = _ASCII_NOISE + _DIGITS
_OTHER_NOISE = regex.compile(r"(?V1)[[\p{P}\p{Z}\p{Cc}\p{Cf}]--\p{ASCII}]+")

_CAPTION = 6  # with fewer letters than this beside it, a link is what the text says
_HEAD = 64  # characters that nearly always hold a text's opening
_LINK = re.compile(r"(?:https?|HTTPS?)://[!-~]*")
_BARE_LINK = re.compile(r"(?a)\b(?:[\w-]{1,30}\.){1,3}[a-z]{2,3}/[!-~]+")  # such as bit.ly/x
_DOMAIN_END = re.compile(r"/(?:(?<=\.[a-z]{2}/)|(?<=\.[a-z]{3}/))")
# Each with a sign of it, which is many times as quick to look for.
_ADDRESSES = [
    (sign, re.compile(pattern))
    for sign, pattern in [
        ("www.", r"\bwww\.\w[!-~]*"),
        (" ht", r" ht(?:tp?s?:?/?)?(?=…|\.\.\.)"),  # what a cut leaves of a link
        (" @", r"^[ \"“]{0,3}(?i:rt|mt|retweet|retweeted):?(?= @)"),
        ("via @", r"\bvia(?= @)"),
        ("RT", r"\bRT\b"),
        ("转发", r"转发微博|^\s?转发\b"),
        ("回复@", "回复(?=@)"),
        # A Chinese name needs a colon or a space after it, to be told from the text.
        ("@", r"@(?<![a-zA-Z0-9]@)(?:[\w-]{1,20}[:：]|[0-9A-Za-z_À-ԯ]+|[\w-]{1,15}(?!\S))"),
        ("B-", "-[LR][RSC]B-"),  # a bracket, as treebanks write it
    ]
]

_NAME = r"[A-Z][\w.'’]{0,20},?(?: [\w.'’]{1,20},?){0,3}|[一-鿿]{2,4}"
_SIGNATURE = re.compile(
    rf"(?:(?:\s-|--|[—–~^|\n])\s*(?:{_NAME})"
    r"|(?:\s--|——)[^\n]{1,40}"
    r"|\b(?i:(?:sent|posted) (?:from|via|with|using|by) |get outlook for )[^\n.!?,]{1,30}"
    rf"|\b(?i:(?:best |kind )?regards|best|cheers|sincerely|thanks),\s+(?:{_NAME})"
    r"|(?<!\w)[来发]自[\w ]{1,20}"
    r")\W*$"
)
# Every kind above but the third has one of these, which are much quicker to look for.
_SIGNATURE_MARK = re.compile(r"[-—–~^|\n自,](?<![^\s-]-)(?<![^styST],)")
_SIGNATURE_LENGTH = 60
_SHORT = 128  # characters; a longer text nearly always has a stem
_CUTS = ("…", "...")
_CLIPPED = re.compile(r"(?s)(.+?)(?:…|\.\.\.|(\s+(?:[-—–]+\s*)?[Ss]ent from [\w ]{1,30}\W*))")
_NEGATION = r"(?i:\b(?:not|no|never)\b|n['’]t\b)"
_OPENING_NEGATION = re.compile(rf"\W*(?:{_NEGATION}|[不没])")
_CLOSING_NEGATION = re.compile(rf"(?:{_NEGATION} ?(?:\.|[!)]*)|[不没][。！]+)$")
_NEGATIONS = tuple(word.encode() for word in ("not", "no", "never", "nt", "不", "没"))
# It goes in front of a stem, or the text without its "not" would pass for a cut-off copy.
_NEGATED = b"!"
_RATING = re.compile(r"([0-9](?<!\d\d)\d?(?:\.\d)?)(?= ?(?i:-? ?stars?\b|/ ?(?:5|10)\b|out of|星))")
# Control characters are in no text's letters, so they can stand for the digits that must stay.
_KEPT_DIGITS = bytes.maketrans(_DIGITS, bytes(range(1, 11)))


def openings(texts: Sequence[str]) -> list[bytes]:
    """The first letters of each bare text. Near-copies share them, and few other texts do."""
    heads = _without_addresses([text[:_HEAD] for text in texts])
    letters = [_plain(head, _NOISE_AND_DIGITS) for head in heads]
    # Letters near a head's end may belong to a link.
    rows = [row for row, own in enumerate(letters) if len(own) < MIN_LETTERS + 10]
    short = [texts[row] for row in rows]
    wholes = _with_links(map(_plain, _without_addresses(short)), short)
    for row, whole in zip(rows, wholes, strict=True):
        own = whole.translate(None, _DIGITS)
        letters[row] = own if len(own) >= MIN_LETTERS else whole
    return [own[:MIN_LETTERS] for own in letters]


def bare_and_stems(texts: Sequence[str]) -> tuple[list[bytes], list[bytes]]:
    """Each text's bare form, and its stem.

    The bare form has no mentions, links, retweet marks, case, spacing or punctuation.
    The stem has no numbers or signature either, and is empty if too little would be left.
    Ratings such as "2 stars" and a closing "not" are the verdict, so they tell stems apart.
    """
    worded = _without_addresses(texts)
    plain = list(map(_plain, worded))
    return _with_links(plain, texts), list(map(_unsigned_stem, map(str.rstrip, worded), plain))


def _unsigned_stem(text: str, plain: bytes) -> bytes:
    end = text[-_SIGNATURE_LENGTH:]
    lower = end.lower()
    may_be_signed = "sent " in lower or "posted " in lower or "outlook " in lower
    if (may_be_signed or _SIGNATURE_MARK.search(end)) and (signature := _SIGNATURE.search(end)):
        body = text[: -len(signature[0])].rstrip()
        if unsigned := _stem(body, _plain(body)):
            is_verdict = _OPENING_NEGATION.match(signature[0])  # as in "- Not recommended"
            return _NEGATED + _stem(text, plain) if is_verdict else unsigned
    return _stem(text, plain)


def _stem(text: str, plain: bytes) -> bytes:
    letters = plain.translate(None, _DIGITS)
    if len(letters) < MIN_LETTERS:
        return b""
    if len(letters) < len(plain) and len(parts := _RATING.split(text)) > 1:
        letters = b"".join(
            _plain(part).translate(_KEPT_DIGITS) if place % 2 else _plain(part, _NOISE_AND_DIGITS)
            for place, part in enumerate(parts)
        )
    is_negated = plain.endswith(_NEGATIONS) and _CLOSING_NEGATION.search(text[-12:])
    return _NEGATED + letters if is_negated else letters


def _without_addresses(texts: Sequence[str]) -> Sequence[str]:
    together = "".join(texts)
    if "/" in together:
        texts = [_without_links(text) if "/" in text else text for text in texts]
    for sign, pattern in _ADDRESSES:
        if sign[-1] in together and sign in together:  # one character is found quickest
            texts = [pattern.sub(" ", text) if sign in text else text for text in texts]
    return texts


def _without_links(text: str) -> str:
    if "://" in text:
        text = _LINK.sub(" ", text)
    return _BARE_LINK.sub(" ", text) if _DOMAIN_END.search(text) else text


def _with_links(forms: Iterable[bytes], texts: Sequence[str]) -> list[bytes]:
    # A text with nothing to go by, such as ":)", equals only itself.
    return [
        form
        if len(form) >= _CAPTION
        else form + _plain("".join(_LINK.findall(text))) or text.encode(errors="replace")
        for form, text in zip(forms, texts, strict=True)
    ]


def _plain(text: str, noise: bytes = _ASCII_NOISE) -> bytes:
    if text.isascii():
        return text.encode().translate(_LOWER, noise)
    # Punctuation goes first: what is left of most texts is already normal.
    folded = fold_case(nfkc(_OTHER_NOISE.sub("", text)))
    return folded.encode(errors="ignore").translate(None, noise)


def clipped_bodies(texts: Sequence[str]) -> dict[int, tuple[str, bool]]:
    """By position, the texts too short for a stem that end in a cut or a device's signature.

    Each comes as it was before that end, and with whether it was cut.
    """
    found = {
        at: (parts[1], not parts[2])
        for at, text in enumerate(texts)
        if len(text) < _SHORT
        and (text.endswith(_CUTS) or "ent from " in text)
        and (parts := _CLIPPED.fullmatch(text))
    }
    stems = bare_and_stems([body for body, _ in found.values()])[1]
    return {at: each for (at, each), stem in zip(found.items(), stems, strict=True) if not stem}
