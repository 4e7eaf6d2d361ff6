"""The definition of each metric."""

from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

Metric = Literal["accuracy", "macro_f1", "macro_recall", "f1", "precision", "recall"]
METRICS: tuple[Metric, ...] = get_args(Metric)
RANKING_METRICS = (*METRICS, "log_loss", "roc_auc")

Floats = NDArray[np.float64]

_CALIBRATION_BINS = 10


def confusion_matrix(
    truth: NDArray[np.int64], predicted: NDArray[np.int64], classes: int
) -> NDArray[np.int64]:
    """Rows are true classes, columns predicted ones."""
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def metrics_from_confusion(confusion: NDArray[Any]) -> dict[Metric, Floats]:
    """The ranking metrics of one matrix, or of a stack `(..., classes, classes)` of them."""
    return {metric: from_confusion(metric, confusion) for metric in METRICS}


def from_confusion(metric: str, confusion: NDArray[Any]) -> Floats:
    """One of `METRICS`, of one confusion matrix or of a stack of them."""
    return _ratio(*_terms(metric, *_class_counts(confusion)).sum(-1))


def with_one_more(metric: str, confusion: NDArray[Any], weight: float) -> Floats:
    """For each cell, what the metric would be if that cell alone held `weight` more examples."""
    hits, support, predicted = _class_counts(confusion)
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
    hits, support, predicted = _class_counts(confusion)
    return _ratio(hits, predicted), _ratio(hits, support), _ratio(2 * hits, support + predicted)


def calibration_error(truth: NDArray[np.int64], probabilities: NDArray[Any]) -> float:
    """The mean gap between confidence and accuracy, over bins of equal width."""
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


def _class_counts(confusion: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """For each class its hits, its rows, and how often it was predicted."""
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
