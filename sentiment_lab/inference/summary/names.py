"""Words that only name a group, such as an airline's handle, and how they sway a model.

A model learns that one airline gets more complaints, and then leans that way on every text that
names it. The correction would take that lean for more complaints still. Within its group such a
word tells nothing, so its effect is measured, by deleting it, and taken out.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.inference.model import Model
from sentiment_lab.scoring.metrics import Floats

_WORD = re.compile(r"\w+")
_INSIDE, _OUTSIDE = 0.8, 0.2  # the least and the most share of texts that have a name
_FEWEST_TEXTS = 3  # of a label, to tell whether they have it
_TRIED = 300  # texts of a group


def leans(
    model: Model,
    texts: Sequence[str],
    values: Sequence[str],
    labels: NDArray[np.int64],
    weights: Floats,
) -> Iterator[tuple[str, set[str], Floats]]:
    """Each value of a column that has names, with them and what they add to its mean probabilities.

    It takes a sample of texts: each one's value and label, and how many texts it stands for.
    """
    words = [set(_WORD.findall(text.lower())) for text in texts]
    everywhere = Counter(word for own in words for word in own)
    members: dict[str, list[int]] = {}
    for row, value in enumerate(values):
        members.setdefault(value, []).append(row)
    for value, rows in members.items():
        inside = Counter(word for row in rows for word in words[row])
        most = _OUTSIDE * (len(texts) - len(rows))
        names = _whatever_the_label([words[row] for row in rows], labels[rows])
        if names := {word for word in names if everywhere[word] - inside[word] < most}:
            chances = weights[rows] / weights[rows].sum()
            drawn = np.random.default_rng(0).choice(rows, _TRIED, p=chances)
            tried, times = np.unique(drawn, return_counts=True)
            named = [texts[row] for row in tried]
            lean = model.probabilities(named) - model.probabilities(_without(names, named))
            yield value, names, times @ lean / _TRIED


def _whatever_the_label(words: list[set[str]], labels: NDArray[np.int64]) -> set[str]:
    """The words that nearly all texts of every label have, and that are thus no sign of any."""
    common = []
    for label in np.flatnonzero(np.bincount(labels) >= _FEWEST_TEXTS):
        rows = np.flatnonzero(labels == label).tolist()
        counts = Counter(word for row in rows for word in words[row])
        common.append({word for word, count in counts.items() if count >= _INSIDE * len(rows)})
    return set.intersection(*common) if len(common) > 1 else set()


def _without(names: set[str], texts: list[str]) -> list[str]:
    return [_WORD.sub(lambda word: "" if word[0].lower() in names else word[0], t) for t in texts]
