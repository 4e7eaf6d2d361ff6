"""Every reported score comes from `score`."""

from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

Metric = Literal["accuracy", "macro_f1", "macro_recall", "f1", "precision", "recall"]
METRICS: tuple[Metric, ...] = get_args(Metric)
RANKING_METRICS = (*METRICS, "log_loss", "roc_auc")

Floats = NDArray[np.float64]

_CALIBRATION_BINS = 10


def decide(probabilities: NDArray[Any], threshold: float | None = None) -> NDArray[np.int64]:
    """The predicted class of each row; with a threshold, the second class from there up."""
    if threshold is None:
        return probabilities.argmax(axis=1)
    return (probabilities[:, 1] >= threshold).astype(np.int64)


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


def score(
    labels: tuple[str, ...],
    truth: NDArray[np.int64],
    predicted: NDArray[np.int64],
    probabilities: NDArray[Any],
) -> dict[str, Any]:
    """All scores of one split, as they stand under `metrics.val` and `metrics.test`."""
    confusion = confusion_matrix(truth, predicted, len(labels))
    scores: dict[str, Any] = {
        name: float(value) for name, value in metrics_from_confusion(confusion).items()
    }
    of_truth = probabilities[np.arange(len(truth)), truth].astype(np.float64)
    scores["log_loss"] = float(-np.log(of_truth.clip(1e-15)).mean())
    scores["calibration_error"] = _calibration_error(truth, probabilities)
    if len(labels) == 2:
        both = confusion.sum(1).all()
        scores["roc_auc"] = placements(truth == 1, probabilities[:, 1])[0] if both else None
    scores["per_class"] = {
        label: {"precision": float(p), "recall": float(r), "f1": float(f), "rows": int(rows)}
        for label, p, r, f, rows in zip(
            labels, *_per_class(confusion), confusion.sum(1), strict=True
        )
    }
    scores["confusion"] = confusion.tolist()
    return scores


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


def _per_class(confusion: NDArray[Any]) -> tuple[NDArray[np.float64], ...]:
    hits, support, predicted = _class_counts(confusion)
    return _ratio(hits, predicted), _ratio(hits, support), _ratio(2 * hits, support + predicted)


def _ratio(part: NDArray[Any], whole: NDArray[Any]) -> NDArray[np.float64]:
    return part / np.where(whole > 0, whole, 1)


def _calibration_error(truth: NDArray[np.int64], probabilities: NDArray[Any]) -> float:
    """The mean gap between confidence and accuracy, over bins of equal width."""
    confidence = probabilities.max(axis=1)
    bins = np.minimum((confidence * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    gaps = np.bincount(bins, weights=(decide(probabilities) == truth) - confidence)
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
