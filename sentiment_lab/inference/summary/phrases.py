"""The phrases that set a label's texts apart from the others of their group."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import xlogy

from sentiment_lab.text.ngrams import Ngrams
from sentiment_lab.text.tokenizers import WordTokenizer
from sentiment_lab.text.vocabulary import UNKNOWN, Vocabulary

Integers = NDArray[np.int64]

_SAMPLE, _CHARACTERS = 30_000, 600  # so many texts are kept, each up to this length
_LONGEST, _FEWEST_TEXTS, _SHOWN = 4, 3, 5  # words of a phrase, texts that have it, phrases
_LEAST_RATIO, _LEAST_G = 2.5, 8  # how much more often, and the G statistic of p = 0.005
_BORROWED = 0.02  # what a text of another group counts for, in the comparison
_WORD = regex.compile(r"(?!https?:)(\p{L}|\p{Extended_Pictographic})")
_SPACED = regex.compile(r"[\p{Latin}\p{Greek}\p{Cyrillic}]")


@dataclass
class Sample:
    """Some different texts for each label of each group: those with the lowest hashes."""

    labels: int
    texts: NDArray[Any] = field(default_factory=lambda: np.empty(0, object))
    keys: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    cells: Integers = field(default_factory=lambda: np.empty(0, np.int64))  # group, then label

    def add(self, texts: list[str], keys: Integers, groups: Integers, labels: NDArray[Any]) -> None:
        """Offer some texts, with their hashes, their groups' numbers and their flags of labels."""
        rows, label = labels.nonzero()
        cut = np.array([text[:_CHARACTERS] for text in texts], object)
        cells = np.r_[self.cells, groups[rows] * self.labels + label]
        both, first = np.unique(cells << 32 | np.r_[self.keys, keys[rows]], return_index=True)
        cells = both >> 32
        rank = np.arange(len(cells)) - cells.searchsorted(cells)
        kept = rank < max(_SAMPLE // max((rank == 0).sum(), 1), _FEWEST_TEXTS)
        self.texts = np.r_[self.texts, cut[rows]][first[kept]]
        self.cells, self.keys = cells[kept], both[kept] & 0xFFFFFFFF

    def typical(self) -> dict[tuple[int, int], list[str]]:
        """By the numbers of a group and a label, the most typical phrases first."""
        tokens = WordTokenizer(fold_case=False)(self.texts.tolist())
        words = Vocabulary.of(tokens, _FEWEST_TEXTS)
        tokens = words.encode(tokens)
        # No phrase runs across punctuation, a number or a link.
        is_word = np.array([bool(_WORD.match(word)) for word in words.words])
        tokens = replace(tokens, ids=np.where(is_word[tokens.ids], tokens.ids, UNKNOWN))
        if not is_word.any():
            return {}
        ngrams = Ngrams.of(tokens, _LONGEST, _FEWEST_TEXTS)
        present = ngrams.presence(tokens)
        ones = np.ones(len(present.features))
        matrix = sparse.csr_array((ones, present.features, present.bounds), present.shape)
        candidates = defaultdict(list)
        for cell, feature, score in zip(*self._scores(matrix), strict=True):
            phrase = [words.words[word] for word in _words_of(ngrams, feature)]
            # Of "on hold" and "hold", the longer one tells more, if it is nearly as typical.
            candidates[divmod(cell, self.labels)].append((score * len(phrase) ** 0.5, phrase))
        return {cell: _varied(found) for cell, found in candidates.items()}

    def _scores(self, matrix: Any) -> list[list[Any]]:
        """The cell, the n-gram and the G statistic, wherever an n-gram is typical of a cell.

        A group that has few other texts to compare with borrows from the other groups.
        """

        def totals(keys: Integers) -> Any:
            return sparse.csr_array((np.ones(len(keys)), (keys, np.arange(len(keys))))) @ matrix

        by_cell = totals(self.cells).tocoo()
        frequent = by_cell.data >= _FEWEST_TEXTS
        cell, feature, count = by_cell.row[frequent], by_cell.col[frequent], by_cell.data[frequent]
        if not len(count):
            return [[], [], []]

        def counted(keys: Integers, wanted: Integers) -> NDArray[np.float64]:
            """How often the n-gram occurs, and how many n-grams there are in all."""
            sums, width = totals(keys).sorted_indices().tocoo(), np.int64(matrix.shape[1])
            # SciPy's own indexing may scan a whole row for each entry.
            at = (sums.row * width + sums.col).searchsorted(wanted * width + feature)
            return np.array([sums.data[at], sums.sum(axis=1)[wanted]])

        own = counted(self.cells, cell)
        others = counted(self.cells // self.labels, cell // self.labels) - own
        everywhere = counted(0 * self.cells, 0 * cell)
        others += _BORROWED * (everywhere - counted(self.cells % self.labels, cell % self.labels))
        rate = (own[0] + others[0]) / (own[1] + others[1])
        g = 2 * np.add(*(xlogy(n, n / (rate * size.clip(1e-9))) for n, size in (own, others)))
        typical = (g >= _LEAST_G) & (own[0] * others[1] >= _LEAST_RATIO * others[0] * own[1])
        return [each[typical].tolist() for each in (cell, feature, g)]


def _words_of(ngrams: Ngrams, feature: int) -> list[int]:
    """The ids of an n-gram's words. See `Ngrams` for how they are numbered."""
    size = 0
    for count in (ngrams.words, *map(len, ngrams.tables)):
        if feature < count:
            break
        feature, size = feature - count, size + 1
    words: list[int] = []
    for table in reversed(ngrams.tables[:size]):
        feature, last = divmod(int(table[feature]), ngrams.words)
        words.insert(0, last)
    return [feature, *words]


def _varied(candidates: list[tuple[float, list[str]]]) -> list[str]:
    """The best phrases that share no word. A lone letter or Chinese character is none."""
    chosen: list[list[str]] = []
    for _, phrase in sorted(candidates, reverse=True):
        is_letter = len(letters := "".join(phrase)) == 1 and letters.isalpha()
        if not is_letter and all(set(phrase).isdisjoint(other) for other in chosen):
            chosen.append(phrase)
        if len(chosen) == _SHOWN:
            break
    return list(map(_joined, chosen))


def _joined(words: list[str]) -> str:
    """With spaces, except between the characters of a script that has none."""
    gaps = (
        "" if len(a + b) == 2 and not _SPACED.search(a + b) else " " for a, b in pairwise(words)
    )
    return "".join(word + gap for word, gap in zip(words, [*gaps, ""], strict=True))
