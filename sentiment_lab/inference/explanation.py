"""Why a text got its label: delete a word, ask again, and see how far the answer moves.

This needs nothing of a model but its answers, so it is the same for all of them.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypedDict  # before Python 3.12, pydantic reads only this one

from sentiment_lab.models.classifier import Classifier, TokenClassifier
from sentiment_lab.text.tokenizers import CharTokenizer, Tokenizer, WordTokenizer

Span = tuple[int, int]

# Each deletion has the whole text read again, so a very long one is weighed by the passage.
_CHARACTERS_TO_READ = 8_000_000


class Influence(TypedDict):
    """How much one word of a text counts for its label."""

    word: str  # text[start:end]
    start: int
    end: int
    weight: float  # in log-odds: above zero towards the label, below it against


def word_spans(classifier: Classifier, text: str) -> list[Span]:
    """The words as the model cuts them. A model that reads letters gets ordinary words."""
    tokenizer: Tokenizer = WordTokenizer()
    if isinstance(classifier, TokenClassifier) and type(classifier.tokenizer) is not CharTokenizer:
        tokenizer = classifier.tokenizer
    spans = tokenizer([text], spans=True).spans
    if spans is None:  # a user's tokenizer that rewrites its words
        spans = WordTokenizer()([text], spans=True).spans
    assert spans is not None
    words = list(dict.fromkeys(map(tuple, spans.tolist())))  # a word's pieces share its span
    size = len(words) * len(text) // _CHARACTERS_TO_READ + 1
    return [(words[at][0], words[at : at + size][-1][1]) for at in range(0, len(words), size)]


def weigh(
    logits: Callable[[list[str]], NDArray[Any]], text: str, spans: list[Span], label: int
) -> list[Influence]:
    """How much of the label's log-odds goes with each span, in the text's order."""
    places = defaultdict(list)
    for place, (start, end) in enumerate(spans):
        places[text[start:end].casefold()].append(place)
    repeats = [group for group in places.values() if len(group) > 1]
    deletions = [[], *([span] for span in spans), *([spans[at] for at in g] for g in repeats)]
    odds = _log_odds(logits([_without(text, deleted) for deleted in deletions]), label)
    weights, together = np.split(odds[0] - odds[1:], [len(spans)])
    # Copies of a word cover for each other, so they share what goes only when all of them do.
    for group, total in zip(repeats, together, strict=True):
        weights[group] += (total - weights[group].sum()) / len(group)
    return [
        {"word": text[start:end], "start": start, "end": end, "weight": weight}
        for (start, end), weight in zip(spans, (weights.round(4) + 0.0).tolist(), strict=True)
    ]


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


def _log_odds(logits: NDArray[Any], label: int) -> NDArray[np.float64]:
    """Unlike a probability, these still move when the model is sure."""
    return logits[:, label] - np.logaddexp.reduce(np.delete(logits, label, axis=1), axis=1)
