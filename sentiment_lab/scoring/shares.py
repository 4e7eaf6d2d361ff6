"""Each class's share among unlabelled texts, corrected for a model's known mistakes.

Held-out rows show the probabilities that the texts of each class get on average. The average over
any other texts is a mixture of those, and the mixture's weights are the shares. This is known as
the probabilistic adjusted count.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from sentiment_lab.scoring.metrics import Floats
from sentiment_lab.scoring.statistics import LEVEL

_Z = float(ndtri(1 - LEVEL / 2))
_ROUNDS = 3  # the noise depends on the shares, so they are solved for again


@dataclass(frozen=True)
class Correction:
    """How a model answers the texts of each class."""

    rows: Floats  # of each class, among the held-out ones
    means: Floats  # (class, class): the mean probabilities of its rows
    spreads: Floats  # rows whose products add up to the covariances of the classes
    owners: NDArray[np.int64]  # the class of each of those rows

    @classmethod
    def fit(cls, truth: NDArray[np.int64], probabilities: NDArray[Any]) -> Self:
        """From the answers for held-out rows, none of which is a copy of another."""
        classes = probabilities.shape[1]
        means, spreads = np.eye(classes), []
        for label, mean in enumerate(means):
            own = probabilities[truth == label].astype(np.float64)
            mean[:] = own.mean(axis=0) if len(own) else mean
            gaps = np.vstack([own, np.full(classes, 1 / classes)]) - mean  # see `_noise`
            spreads.append(np.linalg.qr(gaps, mode="r") / max(len(own), 1) ** 0.5)
        rows = np.bincount(truth, minlength=classes).astype(np.float64)
        owners = np.arange(classes).repeat(list(map(len, spreads)))
        return cls(rows, means, np.vstack(spreads), owners)

    def shares(self, mean: Floats, texts: float) -> Floats:
        """`(3, classes)`: the estimates, and the ends of their 95% intervals.

        `mean` holds the mean probabilities of so many independent `texts`. The intervals cover the
        luck of the held-out rows, of the model's mistakes, and of which texts were written.
        """
        # The widest prior that shares can have. It decides only where the model tells nothing.
        usual, prior = self.rows / self.rows.sum(), _of_a_random_class(len(mean))
        shares, covariance = usual, prior
        for _ in range(_ROUNDS):
            weights = shares / texts + (shares**2 + covariance.diagonal()) / self.rows.clip(1)
            seen = self.means.T @ prior
            # Probabilities add up to one, so without the constant this would be singular.
            gain = np.linalg.solve(seen @ self.means + self._noise(weights) + 1, seen).T
            covariance = prior - gain @ seen
            shares = _possible(usual + gain @ (mean - usual @ self.means), covariance)
        below, above = np.hypot(_wilson(shares, texts), _Z * covariance.diagonal().clip(0) ** 0.5)
        return np.array([shares, shares - below, shares + above]).clip(0, 1)

    def _noise(self, weights: Floats) -> Floats:
        """The weighted sum of the classes' covariances.

        A few rows without a mistake must not give certainty. So each class has one more, for which
        the model is sure of a random class.
        """
        imagined = _of_a_random_class(len(weights)) * (weights / self.rows.clip(1)).sum()
        return self.spreads.T * weights[self.owners] @ self.spreads + imagined


def _of_a_random_class(classes: int) -> Floats:
    """The covariance of shares that all go to one class."""
    return (np.eye(classes) - 1 / classes) / classes


def _possible(shares: Floats, covariance: Floats) -> Floats:
    """The likeliest shares of which none is negative."""
    while shares[lowest := shares.argmin()] < -1e-9 and covariance[lowest, lowest] > 1e-15:
        slope = covariance[lowest] / covariance[lowest, lowest]
        shares = shares - slope * shares[lowest]
        covariance = covariance - np.outer(slope, covariance[lowest])
    return shares.clip(0) / shares.clip(0).sum()


def _wilson(shares: Floats, texts: float) -> Floats:
    """How far Wilson's interval reaches below and above shares that were counted without error."""
    weight = _Z**2 / texts
    shift = (0.5 - shares) * weight
    half = np.sqrt(weight * shares * (1 - shares) + weight**2 / 4)
    return np.array([half - shift, half + shift]) / (1 + weight)
