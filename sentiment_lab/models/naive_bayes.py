"""Naive Bayes over word n-grams."""

from dataclasses import dataclass

import numpy as np

from sentiment_lab.models.ngrams import Floats, NgramModel, log_shares
from sentiment_lab.text.ngrams import Integers, Presence


@dataclass(frozen=True)
class NaiveBayes(NgramModel):
    """Multinomial, on whether a text has each n-gram rather than on how often."""

    def solve(
        self, present: Presence, counts: Floats, labels: Integers, weights: Floats
    ) -> tuple[Floats, Floats]:
        """Each n-gram's log likelihood in each class, and the classes' log priors."""
        # Centring changes no probability, and keeps long texts' sums small enough for float32.
        centre = sum(log_shares(own + self.alpha) for own in counts) / len(counts)
        centred = np.empty(counts.T.shape, np.float32)
        for label, own in enumerate(counts):  # one at a time, since there may be a thousand
            centred[:, label] = log_shares(own + self.alpha) - centre
        return centred, log_shares(np.bincount(labels) * weights)
