"""Linear baselines over word n-grams. Nothing here imports torch."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sentiment_lab.importing import quick_imports
from sentiment_lab.models.ngrams import NgramClassifier
from sentiment_lab.settings import Count, Positive
from sentiment_lab.text.ngrams import Ngrams, map_blocks
from sentiment_lab.text.tokenizers import Tokenizer
from sentiment_lab.text.tokens import Tokens
from sentiment_lab.text.vocabulary import Vocabulary
from sentiment_lab.training.learner import ClassWeights, Context, TrainingData, read_training_texts

Floats = NDArray[Any]
Labels = NDArray[np.int64]


@dataclass(frozen=True)
class NgramModel:
    ngrams: Count  # the longest, in tokens
    alpha: Positive  # added to every count

    def solve(self, present: csr_array, labels: Labels, weights: Floats) -> tuple[Floats, Floats]:
        """Weights `(features, classes)` and a bias, given a weight for each class's rows."""
        raise NotImplementedError


@dataclass(frozen=True)
class NaiveBayes(NgramModel):
    """Multinomial, on whether a text has each n-gram rather than on how often."""

    def solve(self, present: csr_array, labels: Labels, weights: Floats) -> tuple[Floats, Floats]:
        counts = _counts_by_class(present, labels, len(weights))
        likelihood = _log_shares(counts + self.alpha)
        # Centring changes no probability, and keeps long texts' sums small enough for float32.
        centred = likelihood - likelihood.mean(axis=0)
        return centred.T, _log_shares(np.bincount(labels) * weights)


@dataclass(frozen=True)
class NBSVM(NgramModel):
    """A linear SVM on features scaled by their log-count ratios (Wang and Manning, 2012)."""

    C: Positive

    def solve(self, present: csr_array, labels: Labels, weights: Floats) -> tuple[Floats, Floats]:
        with quick_imports():
            from sklearn.exceptions import ConvergenceWarning
            from sklearn.svm import LinearSVC

        counts = _counts_by_class(present, labels, len(weights))
        coefficients, bias = np.zeros(counts.shape), np.zeros(len(weights))
        # Each class against the rest; of two, the first stays at zero.
        for label in range(len(weights) == 2, len(weights)):
            others = counts.sum(axis=0) - counts[label]
            ratios = _log_shares(counts[label] + self.alpha) - _log_shares(others + self.alpha)
            scaled = csr_array(
                (ratios[present.indices], present.indices, present.indptr), present.shape
            )
            svm = LinearSVC(
                C=self.C, dual=True, tol=0.1, random_state=0
            )  # liblinear's own tolerance
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                svm.fit(scaled, labels == label, sample_weight=weights[labels])
            coefficients[label], bias[label] = svm.coef_[0] * ratios, svm.intercept_[0]
        return coefficients.T, bias


@dataclass(frozen=True)
class NgramLearner:
    model: NgramModel
    tokenizer: Tokenizer
    min_count: Count
    class_weights: ClassWeights

    depends_on_seed: ClassVar[bool] = False

    def fit(self, data: TrainingData, context: Context) -> NgramClassifier:
        with context.stage("prepare"):
            tokenizer, tokens = read_training_texts(self.tokenizer, data)
            vocabulary = Vocabulary.of(tokens, self.min_count)
            tokens = vocabulary.encode(tokens)
        with context.stage("fit"):
            ngrams = Ngrams.of(tokens, self.model.ngrams, self.min_count)
            weights, bias = self.model.solve(
                _presence(ngrams, tokens), data.train.labels, data.class_weights(self.class_weights)
            )
        weights, bias = (np.ascontiguousarray(part, np.float32) for part in (weights, bias))
        return NgramClassifier(tokenizer, vocabulary, ngrams, weights, bias)


def _presence(ngrams: Ngrams, tokens: Tokens) -> csr_array:
    features, bounds = zip(*map_blocks(ngrams.find, tokens), strict=True)
    columns = np.concatenate(features)
    starts = np.concatenate([[0], *map(np.diff, bounds)]).cumsum().astype(np.int32)
    return csr_array((np.ones(len(columns), bool), columns, starts), (len(tokens), len(ngrams)))


def _counts_by_class(present: csr_array, labels: Labels, classes: int) -> Floats:
    """`(classes, features)`: how many texts of each class have each n-gram."""
    rows = (present[labels == label] for label in range(classes))
    return np.stack([np.bincount(own.indices, minlength=present.shape[1]) for own in rows])


def _log_shares(counts: Floats) -> Floats:
    return np.log(counts / counts.sum(axis=-1, keepdims=True))
