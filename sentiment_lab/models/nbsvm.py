"""A linear SVM over word n-grams."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from sentiment_lab.models.classifier import one_against_rest
from sentiment_lab.models.lbfgs import minimize
from sentiment_lab.models.ngrams import Floats, NgramModel, log_shares
from sentiment_lab.settings import Positive
from sentiment_lab.text.ngrams import Integers, Presence

_TOLERANCE = 3e-4


@dataclass(frozen=True)
class NBSVM(NgramModel):
    """A linear SVM on features scaled by their log-count ratios (Wang and Manning, 2012)."""

    C: Positive

    def solve(
        self, present: Presence, counts: Floats, labels: Integers, weights: Floats
    ) -> tuple[Floats, Floats]:
        """One SVM for each class against the rest, with the ratios folded into its weights."""
        ones = np.ones(len(present.features), np.float32)
        texts = csr_array((ones, present.features, present.bounds), present.shape)
        totals, costs = counts.sum(axis=0), self.C * weights[labels]
        coefficients, bias = np.zeros(counts.T.shape, np.float32), np.zeros(len(weights))
        for label in one_against_rest(len(weights)):
            others = totals - counts[label]
            ratios = log_shares(counts[label] + self.alpha) - log_shares(others + self.alpha)
            signs = np.where(labels == label, 1, -1)
            coefficients[:, label], bias[label] = linear_svm(texts, ratios, signs, costs)
        return coefficients, bias


def linear_svm(
    texts: csr_array, scales: Floats, signs: Floats, costs: Floats
) -> tuple[Floats, float]:
    """The weights of features that are 0 or 1, and a bias, for rows whose `signs` are -1 or 1.

    It is the problem that scikit-learn's `LinearSVC` solves on `texts * scales`: half the squares
    of the weights and the bias, plus each row's squared hinge loss times its cost.
    """
    scales, signs, costs = (each.astype(np.float32) for each in (np.r_[scales, 1], signs, costs))
    features = texts.T

    def by_feature(by_row: Floats) -> Floats:
        return np.append(features @ by_row, by_row.sum())  # every row has the bias

    # In these units a common n-gram's weight converges about as fast as a rare one's.
    unit = (1 + 0.2 * scales**2 * by_feature(costs)) ** -0.5
    to_weights, penalties = unit * scales, unit**2

    def loss(values: Floats) -> tuple[float, Floats]:
        weights, pulls = values * to_weights, values * penalties
        slack = np.maximum(1 - signs * (texts @ weights[:-1] + weights[-1]), 0)
        slopes = pulls - to_weights * by_feature(2 * costs * signs * slack)
        return values @ pulls / 2 + costs @ slack**2, slopes

    weights = minimize(loss, np.zeros_like(unit), _TOLERANCE) * to_weights
    return weights[:-1], weights[-1]
