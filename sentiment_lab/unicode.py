"""One spelling for the characters that Unicode writes in several ways."""

import unicodedata
from itertools import groupby

import regex

# The two halfwidth sound marks of Japanese are letters that decompose into marks.
_MANY_MARKS = regex.compile(r"[\p{M}\uff9e\uff9f]{30,}")


def nfkc(text: str) -> str:
    """The text in Unicode's form NFKC, without the library's quadratic time on runs of marks."""
    if len(text) > 200 and not unicodedata.is_normalized("NFKD", text):
        text = _MANY_MARKS.sub(lambda run: _in_canonical_order(run[0]), text)
    return unicodedata.normalize("NFKC", text)


def fold_case(text: str) -> str:
    """One form for a word in any case: `STRASSE` is `Straße`, and `KIRIK` is `kırık`.

    `I` is the capital of `i` in English and of `ı` in Turkish, so all of `I İ ı i` become `i`.
    """
    if text.isascii():
        return text.lower()
    # Folding takes some letters apart, such as the Greek ΐ.
    return nfkc(text.casefold().replace("ı", "i").replace("i\u0307", "i"))


def _in_canonical_order(marks: str) -> str:
    decomposed = "".join(unicodedata.normalize("NFKD", mark) for mark in marks)
    runs = groupby(decomposed, lambda mark: unicodedata.combining(mark) > 0)
    return "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)
