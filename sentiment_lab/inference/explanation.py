"""Why a text got its label: delete a word, ask again, and see how far the answer moves.

This needs nothing of a model but its answers, so it is the same for all of them.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypedDict  # before Python 3.12, pydantic reads only this one

from sentiment_lab.models.classifier import Classifier
from sentiment_lab.text.tokenizers import CharTokenizer, Tokenizer, WordTokenizer
from sentiment_lab.text.tokens import Tokens

Span = tuple[int, int]
# For each text, the log-odds of the label that is given with it.
LogOdds = Callable[[list[str], NDArray[np.int64]], NDArray[np.float64]]

# Each deletion has the whole text read again, so a very long one is weighed by the passage.
_CHARACTERS_TO_READ = 8_000_000


class Influence(TypedDict):
    """How much one word of a text counts for its label."""

    word: str  # text[start:end]
    start: int
    end: int
    weight: float  # in log-odds: above zero towards the label, below it against


def explanations(
    classifier: Classifier, log_odds: LogOdds, texts: Sequence[str], labels: Sequence[int]
) -> list[list[Influence]]:
    """For each text, how much of its label's log-odds goes with each word, in the text's order."""
    spans = _word_spans(_tokenizer(classifier), texts)
    work = np.cumsum([len(text) * len(own) for text, own in zip(texts, spans, strict=True)])
    cuts = np.flatnonzero(np.diff(work // _CHARACTERS_TO_READ)) + 1
    blocks = map(slice, [0, *cuts], [*cuts, len(texts)])
    return [one for at in blocks for one in _weigh(log_odds, texts[at], spans[at], labels[at])]


def _tokenizer(classifier: Classifier) -> Tokenizer:
    """The model's own, unless that reads letters."""
    own = getattr(classifier, "tokenizer", None)
    return own if isinstance(own, Tokenizer) and type(own) is not CharTokenizer else WordTokenizer()


def _word_spans(tokenizer: Tokenizer, texts: Sequence[str]) -> list[list[Span]]:
    """The words as the tokenizer cuts them, or where it cannot place them, ordinary words."""
    tokens = tokenizer(texts, spans=True)
    if tokens.spans is None:
        # A user's tokenizer may rewrite the words of some texts only. An encoder's places none.
        if len(texts) > 1 and tokenizer([""], spans=True).spans is not None:
            return [_word_spans(tokenizer, [text])[0] for text in texts]
        tokens = WordTokenizer()(texts, spans=True)
    assert tokens.spans is not None
    spans, found = list(zip(*tokens.spans.T.tolist(), strict=True)), []
    for text, (first, end) in zip(texts, pairwise(tokens.bounds.tolist()), strict=True):
        words = list(dict.fromkeys(spans[first:end]))  # a word's pieces share its span
        if (size := len(words) * len(text) // _CHARACTERS_TO_READ + 1) > 1:
            passages = (words[at : at + size] for at in range(0, len(words), size))
            words = [(passage[0][0], passage[-1][1]) for passage in passages]
        found.append(words)
    return found


def _weigh(
    log_odds: LogOdds, texts: Sequence[str], spans: list[list[Span]], labels: Sequence[int]
) -> list[list[Influence]]:
    """The model reads the texts, then each without one word, then without all copies of one."""
    places = [(row, *span) for row, own in enumerate(spans) for span in own]
    words = [texts[row][start:end] for row, start, end in places]
    owners = np.arange(len(texts)).repeat(list(map(len, spans)))
    kinds = Tokens.collect([map(str.casefold, words)]).ids
    _, group, copies = np.unique(owners << 32 | kinds, return_inverse=True, return_counts=True)
    repeated = np.flatnonzero(copies[group] > 1)
    repeats: dict[int, list[int]] = defaultdict(list)
    for place, number in zip(repeated.tolist(), group[repeated].tolist(), strict=True):
        repeats[number].append(place)
    asked = [*texts, *(f"{texts[row][:start]} {texts[row][end:]}" for row, start, end in places)]
    asked += [
        _without(texts[places[own[0]][0]], [places[at][1:] for at in own])
        for own in repeats.values()
    ]
    rows = np.r_[: len(texts), owners, owners[[own[0] for own in repeats.values()]]]
    odds = log_odds(asked, np.array(labels, np.int64)[rows])
    weights, together = np.split((odds[rows] - odds)[len(texts) :], [len(places)])
    # Copies of a word cover for each other, so they share what goes only when all of them do.
    extra = np.zeros(len(copies))
    extra[list(repeats)] = together - np.bincount(group, weights)[list(repeats)]
    weights = (weights + (extra / copies)[group]).round(4) + 0.0
    found: list[Influence] = [
        {"word": word, "start": start, "end": end, "weight": weight}
        for word, (_, start, end), weight in zip(words, places, weights.tolist(), strict=True)
    ]
    return [found[first:end] for first, end in pairwise(accumulate(map(len, spans), initial=0))]


def strongest(explanation: Sequence[Influence], sign: int) -> str:
    """The five words that push most towards (1) or against (-1) the label, for people to read."""
    ranked = sorted(explanation, key=lambda influence: -sign * influence["weight"])[:5]
    return ", ".join(
        f"{influence['word'][:40]} {influence['weight']:+.2f}"
        for influence in ranked
        if sign * influence["weight"] >= 0.005
    )


def _without(text: str, spans: list[Span]) -> str:
    starts = [0, *(end for _, end in spans)]
    ends = [*(start for start, _ in spans), len(text)]
    return " ".join(text[start:end] for start, end in zip(starts, ends, strict=True))
