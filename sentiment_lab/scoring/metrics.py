"""The definition of each metric."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.scoring.predictions import Predictions

ClassMetric = Literal["accuracy", "macro_f1", "macro_recall", "f1", "precision", "recall"]
RatingMetric = Literal["mae", "kappa", "within_one"]
MicroMetric = Literal["micro_f1", "micro_precision", "micro_recall"]  # for multi-label data
Metric = Literal[ClassMetric, RatingMetric, MicroMetric]

METRICS: tuple[Metric, ...] = get_args(ClassMetric)  # those that every task has
RATING_METRICS: tuple[Metric, ...] = get_args(RatingMetric)
MICRO_METRICS: tuple[Metric, ...] = get_args(MicroMetric)
RANKING_METRICS = (*get_args(Metric), "log_loss", "roc_auc")
ERRORS = ("log_loss", "mae")  # lower is better, and they are not shares

Floats = NDArray[np.float64]

_CALIBRATION_BINS = 10


def confusion_matrix(
    truth: NDArray[np.int64], predicted: NDArray[np.int64], classes: int
) -> NDArray[np.int64]:
    """Rows are true classes, columns predicted ones."""
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def goodness(metric: str, score: Any) -> Any:
    """The score with the sign that makes higher better."""
    return -score if metric in ERRORS else score


def in_words(metric: str, score: float) -> str:
    """Such as "81.25%", or "0.513" for an error."""
    return f"{score:.3f}" if metric in ERRORS else f"{score:.2%}"


def metrics_of(answers: Predictions) -> list[str]:
    """The ranking metrics that these answers have."""
    if answers.truth.ndim > 1:
        return [*METRICS, *MICRO_METRICS, "log_loss"]
    both = answers.probabilities.shape[1] == 2 and np.ptp(answers.truth) > 0
    rated = RATING_METRICS if answers.ratings else ()
    return [*METRICS, *rated, "log_loss", *(["roc_auc"] if both else [])]


def measure(metric: str, answers: Predictions) -> float:
    """One of the metrics that a decision can serve, without its interval."""
    if metric == "accuracy":
        return float(answers.right.mean())
    if metric in ("mae", "within_one"):
        assert answers.ratings
        return float(cell_scores(metric, answers.ratings)[answers.truth, answers.predicted].mean())
    return float(from_confusion(metric, confusion_of(answers)))


def pooled_score(metric: str, scores: Sequence[Mapping[str, Any]]) -> float:
    """The metric on all the rows of several folds, from each fold's recorded scores."""
    if len(scores) == 1 or metric in ("log_loss", "roc_auc"):
        return float(np.mean([each[metric] or 0 for each in scores]))
    confusions = np.array([each["confusion"] for each in scores])
    if metric in ("accuracy", "mae", "within_one"):
        rows = confusions.reshape(len(scores), -1).sum(axis=1)
        return float(np.average([each[metric] for each in scores], weights=rows))
    return float(from_confusion(metric, confusions.sum(axis=0)))


def confusion_of(answers: Predictions) -> NDArray[np.int64]:
    """The confusion matrix; for multi-label data, `(labels, 2, 2)`: one for each label."""
    if answers.truth.ndim == 1:
        return confusion_matrix(answers.truth, answers.predicted, answers.probabilities.shape[1])
    cells = 4 * np.arange(answers.truth.shape[1]) + 2 * answers.truth + answers.predicted
    return np.bincount(cells.ravel(), minlength=4 * cells.shape[1]).reshape(-1, 2, 2)


def cell_scores(metric: str, ratings: Sequence[float]) -> Floats:
    """What a row in each cell of the confusion matrix adds to `mae` or to `within_one`."""
    distances = np.abs(np.subtract.outer(ratings, ratings))
    return distances if metric == "mae" else 1.0 * (distances <= np.diff(ratings).min() * 1.001)


def from_confusion(metric: str, confusion: NDArray[Any]) -> Floats:
    """Kappa, or a metric of hits, from what `confusion_of` gives."""
    if metric == "kappa":
        return kappa_with_one_more(confusion, 0)[0, 0]
    return from_counts(metric, class_counts(confusion), several=confusion.ndim > 2)


def from_counts(metric: str, counts: Any, several: bool) -> Floats:
    """From `class_counts`, or from stacks of them. `several` is for multi-label data."""
    if metric in MICRO_METRICS:
        counts = [each.sum(-1, keepdims=True) for each in counts]
    name = "macro_" + metric.rpartition("_")[2] if several else metric
    return _ratio(*_terms(name, *counts).sum(-1))


def kappa_with_one_more(confusion: NDArray[Any], weight: float) -> Floats:
    """Cohen's kappa with quadratic weights, as `with_one_more` has it."""
    steps = np.arange(len(confusion))
    costs, support, predicted = (steps[:, None] - steps) ** 2, confusion.sum(1), confusion.sum(0)
    observed = ((confusion * costs).sum() + weight * costs) * (confusion.sum() + weight)
    added = (costs @ predicted)[:, None] + support @ costs + weight * costs
    by_chance = support @ costs @ predicted + weight * added
    return np.where(by_chance > 0, 1 - _ratio(observed, by_chance), 0)


def with_one_more(metric: str, confusion: NDArray[Any], weight: float) -> Floats:
    """For each cell, what the metric would be if that cell alone held `weight` more examples."""
    hits, support, predicted = class_counts(confusion)
    now = _terms(metric, hits, support, predicted)
    missed = _terms(metric, hits, support + weight, predicted) - now
    mistaken = _terms(metric, hits, support, predicted + weight) - now
    found = _terms(metric, hits + weight, support + weight, predicted + weight) - now
    change = missed[:, :, None] + mistaken[:, None, :]
    diagonal = np.arange(len(confusion))
    change[:, diagonal, diagonal] = found
    return _ratio(*(now.sum(-1)[:, None, None] + change))


def losses(probabilities: NDArray[Any]) -> Floats:
    """The log loss of answers that gave the true class these probabilities."""
    return -np.log(probabilities.astype(np.float64).clip(1e-15))


def per_class(confusion: NDArray[Any]) -> tuple[Floats, Floats, Floats]:
    """Each class's precision, recall and F1."""
    hits, support, predicted = class_counts(confusion)
    return _ratio(hits, predicted), _ratio(hits, support), _ratio(2 * hits, support + predicted)


def calibration_error(truth: NDArray[Any], probabilities: NDArray[Any]) -> float:
    """The mean gap between confidence and accuracy, over bins of equal width.

    For multi-label data, each label of each row is one answer.
    """
    if truth.ndim > 1:
        yes = probabilities.ravel()
        truth, probabilities = truth.ravel(), np.stack([1 - yes, yes], axis=1)
    confidence = probabilities.max(axis=1)
    bins = np.minimum((confidence * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    gaps = np.bincount(bins, weights=(probabilities.argmax(axis=1) == truth) - confidence)
    return float(np.abs(gaps).sum() / len(truth))


def placements(
    positive: NDArray[np.bool_], scores: NDArray[Any]
) -> tuple[float, NDArray[np.float64]]:
    """ROC AUC by DeLong's method: each example's share of the other class that it outranks."""
    influence, area = np.zeros(len(scores)), 0.5
    if positive.any() and not positive.all():
        for own, signed in ((positive, scores), (~positive, -scores)):
            others = np.sort(signed[~own])
            below = others.searchsorted(signed[own]) + others.searchsorted(signed[own], "right")
            shares = below / 2 / len(others)
            area = float(shares.mean())
            influence[own] = (shares - area) / len(shares)
    return area, influence


def class_counts(confusion: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """For each class its hits, its rows, and how often it was predicted."""
    if confusion.ndim > 2:
        return confusion[:, 1, 1], confusion[:, 1].sum(-1), confusion[:, :, 1].sum(-1)
    return np.diagonal(confusion, axis1=-2, axis2=-1), confusion.sum(-1), confusion.sum(-2)


def _terms(metric: str, hits: Floats, support: Floats, predicted: Floats) -> Floats:
    """Every metric is one sum over the classes divided by another. These are the terms of both."""
    if metric == "accuracy":
        return np.array([hits, support], np.float64)
    name = metric.removeprefix("macro_")
    whole = {"precision": predicted, "recall": support, "f1": (support + predicted) / 2}[name]
    if hits.shape[-1] == 2 and metric == name:
        counted = np.broadcast_to([False, True], hits.shape)
    else:  # a class that is neither present nor predicted says nothing about the model
        counted = (support if name == "recall" else support + predicted) > 0
    return np.array([_ratio(hits, whole) * counted, counted])


def _ratio(part: NDArray[Any], whole: NDArray[Any]) -> NDArray[np.float64]:
    return part / np.where(whole > 0, whole, 1)
