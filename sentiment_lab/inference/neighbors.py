"""Nearest words and analogies in a model's embedding."""

from collections.abc import Sequence

import numpy as np

from sentiment_lab.errors import UserError, suggest
from sentiment_lab.inference.model import Model
from sentiment_lab.models.classifier import TokenClassifier
from sentiment_lab.text.vocabulary import RESERVED, UNKNOWN


def neighbors(
    model: Model, words: Sequence[str], minus: Sequence[str] = (), top: int = 10
) -> list[tuple[str, float]]:
    """The words closest by cosine to the sum of `words` less `minus`, other than those."""
    classifier = model.classifier
    if (
        not isinstance(classifier, TokenClassifier)
        or (vectors := classifier.word_vectors()) is None
    ):
        raise UserError(
            "This model has no word vectors. Use a run with an embedding, such as a CNN."
        )
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    added, removed = ([_row(classifier, word) for word in side] for side in (words, minus))
    query = unit[added].sum(axis=0) - unit[removed].sum(axis=0)
    similarity = unit @ query / max(np.linalg.norm(query), 1e-12)
    left_out = {*range(len(RESERVED)), *added, *removed}
    nearest = [row for row in np.argsort(-similarity)[: top + len(left_out)] if row not in left_out]
    return [(classifier.vocabulary.words[row], float(similarity[row])) for row in nearest[:top]]


def _row(classifier: TokenClassifier, word: str) -> int:
    vocabulary = classifier.vocabulary
    if word in vocabulary.index:
        return vocabulary.index[word]
    ids = classifier.encode([word]).ids
    if len(ids) != 1 or ids[0] == UNKNOWN:
        raise UserError(
            f"'{word}' is not one word of this model's vocabulary. "
            f"{suggest(word, vocabulary.words[len(RESERVED) :]) or 'Try a more common one.'}"
        )
    return int(ids[0])
