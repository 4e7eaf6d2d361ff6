"""A linear SVM over word n-grams."""

import warnings
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sentiment_lab.importing import quick_imports
from sentiment_lab.models.classifier import one_against_rest
from sentiment_lab.models.ngrams import Floats, NgramModel, log_shares
from sentiment_lab.settings import Positive
from sentiment_lab.text.ngrams import Integers, Presence


@dataclass(frozen=True)
class NBSVM(NgramModel):
    """A linear SVM on features scaled by their log-count ratios (Wang and Manning, 2012)."""

    C: Positive

    libraries: ClassVar[tuple[str, ...]] = ("sklearn.svm",)  # imported before a fit is timed

    def solve(
        self, present: Presence, counts: Floats, labels: Integers, weights: Floats
    ) -> tuple[Floats, Floats]:
        """One SVM for each class against the rest, with the ratios folded into its weights."""
        with quick_imports():
            from scipy.sparse import csr_array
            from sklearn.exceptions import ConvergenceWarning
            from sklearn.svm import LinearSVC

        totals = counts.sum(axis=0)
        coefficients, bias = np.zeros(counts.T.shape, np.float32), np.zeros(len(weights))
        for label in one_against_rest(len(weights)):
            others = totals - counts[label]
            ratios = log_shares(counts[label] + self.alpha) - log_shares(others + self.alpha)
            scaled = csr_array(
                (ratios[present.features], present.features, present.bounds), present.shape
            )
            svm = LinearSVC(C=self.C, dual=True, tol=0.1, random_state=0)  # liblinear's tolerance
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                svm.fit(scaled, labels == label, sample_weight=weights[labels])
            coefficients[:, label], bias[label] = svm.coef_[0] * ratios, svm.intercept_[0]
        return coefficients, bias
