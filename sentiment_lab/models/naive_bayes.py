"""Naive Bayes over word n-grams."""

from dataclasses import dataclass

import numpy as np

from sentiment_lab.models.ngrams import Floats, NgramModel, log_shares
from sentiment_lab.text.ngrams import Integers, Presence, count_by_class


@dataclass(frozen=True)
class NaiveBayes(NgramModel):
    """Multinomial, on whether a text has each n-gram rather than on how often."""

    def solve(self, present: Presence, labels: Integers, weights: Floats) -> tuple[Floats, Floats]:
        counts = count_by_class(present, labels, len(weights))
        likelihood = log_shares(counts + self.alpha)
        # Centring changes no probability, and keeps long texts' sums small enough for float32.
        centred = likelihood - likelihood.mean(axis=0)
        return centred.T, log_shares(np.bincount(labels) * weights)
