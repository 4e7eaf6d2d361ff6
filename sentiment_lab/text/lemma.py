"""Dictionary forms of words, with frequent pairs joined into phrases such as machine_learning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..importing import import_extra
from ..settings import Count, Share
from .tokenizers import WordTokenizer
from .tokens import Tokens


@dataclass
class LemmaTokenizer(WordTokenizer):
    """Words as simplemma's dictionary lists them, and phrases learned from the training texts."""

    language: str = "en"
    phrases: bool = True
    phrase_min_count: Count = 10
    phrase_threshold: Share = 0.5  # normalised pointwise mutual information; 1 is "never apart"

    libraries = ("simplemma",)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._lemmatize = import_extra("simplemma", "lemma").lemmatize
        try:
            self._lemmatize("word", self.language)
        except ValueError as error:
            raise UserError(
                f"There are no lemmas for tokenizer.language={self.language}. "
                "Give a two-letter code that simplemma knows, such as en, de or fr."
            ) from error

    def normalise(self, piece: str) -> list[str]:
        """The piece's dictionary form."""
        words = self._normalise(piece, self._as_in_dictionary)
        lemmas = [self._lemmatize(word, self.language).replace(" ", "_") for word in words]
        return [word for lemma in lemmas for word in self._normalise(lemma, self._lower)]

    def _as_in_dictionary(self, word: str) -> str:
        """Lower case that is still the language's spelling, as folded case is not."""
        if self.fold_case and self.language == "tr":
            word = word.replace("I", "ı").replace("İ", "i")
        return word.lower()

    def fit(self, texts: Sequence[str]) -> Self:
        """Learn which pairs of words are phrases."""
        if not self.phrases:
            return self.having_learned(phrases=[])
        tokens = self.words(texts)
        pairs, together = np.unique(_pairs(tokens), return_counts=True)
        frequent = (pairs >= 0) & (together >= self.phrase_min_count)
        first, second = np.divmod(pairs[frequent], len(tokens.words))
        joint, alone = together[frequent] / len(tokens.ids), tokens.counts / max(len(tokens.ids), 1)
        bound = np.log(joint / (alone[first] * alone[second])) / -np.log(joint)
        phrases = [
            [tokens.words[left], tokens.words[right]]
            for left, right in np.stack([first, second], 1)[bound > self.phrase_threshold]
        ]
        return self.having_learned(phrases=[p for p in phrases if "".join(p).isalpha()])

    def refine(self, words: Tokens) -> Tokens:
        """Join the pairs that are phrases, from the left."""
        number = {word: position for position, word in enumerate(words.words)}
        phrases = sorted(
            (number[first] * len(number) + number[second], f"{first}_{second}")
            for first, second in self.learned["phrases"]
            if first in number and second in number
        )
        keys, pairs = np.array([key for key, _ in phrases], np.int64), _pairs(words)
        starts = _without_overlaps(np.flatnonzero(np.isin(pairs, keys)))
        joined = np.array([number.setdefault(name, len(number)) for _, name in phrases], np.int32)
        ids = words.ids.copy()
        ids[starts] = joined[keys.searchsorted(pairs[starts])]
        spans = None if words.spans is None else words.spans.copy()
        if spans is not None:
            spans[starts, 1] = spans[starts + 1, 1]
        wanted = np.ones(len(ids), bool)
        wanted[starts + 1] = False
        return replace(words, words=list(number), ids=ids, spans=spans).keep(wanted)


def _pairs(tokens: Tokens) -> NDArray[np.int64]:
    """A key for each token with the next one; -1 where the next is in another text."""
    keys = tokens.ids[:-1].astype(np.int64) * len(tokens.words) + tokens.ids[1:]
    return np.where(np.diff(tokens.owners()) == 0, keys, -1)


def _without_overlaps(starts: NDArray[Any]) -> NDArray[Any]:
    """Of a run of adjacent pairs, every second one, from the left."""
    run_start = np.maximum.accumulate(np.where(np.diff(starts, prepend=-2) > 1, starts, 0))
    return starts[(starts - run_start) % 2 == 0]
