"""How each example moves a score: those that were scored, and one that the sample may lack."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sentiment_lab.scoring.metrics import (
    MICRO_METRICS,
    RATING_METRICS,
    Floats,
    cell_scores,
    confusion_of,
    from_counts,
    kappa_with_one_more,
    losses,
    measure,
    placements,
    with_one_more,
)
from sentiment_lab.scoring.predictions import Predictions, confidence

_HALF = 0.5  # of an example, as in a continuity correction


@dataclass(frozen=True)
class Influence:
    """One model's score on some examples, and what it rests on.

    Five rare rows that are all missed show no variance, though a sixth might be found. So an
    imagined example of some `weight` is added, once of the kind that would lower the score most
    and once of the kind that would raise it most.
    """

    score: float
    of_each: Floats  # by how much each prediction raises the score
    fall: float
    rise: float
    weight: float = _HALF


def influence(metric: str, answers: Predictions, repeats: float) -> Influence:
    """The score and its influences, if each example is answered `repeats` times on average."""
    if metric in ("log_loss", "roc_auc"):
        return (_on_log_loss if metric == "log_loss" else _on_roc_auc)(answers, repeats)
    if answers.truth.ndim == 1:
        return _on_confusion(metric, answers, repeats)
    if metric == "accuracy":
        ones = np.ones(len(answers.ids), np.int64)
        graded = Predictions(answers.ids, ones, ones * answers.right, np.empty((len(ones), 2)))
        return _on_confusion(metric, graded, repeats)
    return _on_labels(metric, answers, repeats)


def _on_confusion(metric: str, answers: Predictions, repeats: float) -> Influence:
    """By the jackknife. All the examples in one cell of the confusion matrix act alike."""
    confusion, rows = confusion_of(answers), len(answers.truth)
    score = measure(metric, answers)

    def with_more(weight: float) -> Floats:
        if metric == "kappa":
            return kappa_with_one_more(confusion, weight)
        if metric in RATING_METRICS and answers.ratings:
            total = score * rows + weight * cell_scores(metric, answers.ratings)
            return total / max(rows + weight, 1)
        return with_one_more(metric, confusion, weight)

    effects = (score - with_more(-1)) * (rows - 1) / rows
    imagined = with_more(_HALF * repeats)
    present = confusion.any(axis=1)
    if present.sum() > 1:  # the score is of the classes that the examples have
        imagined = imagined[present][:, present]
    return Influence(
        score,
        effects[answers.truth, answers.predicted],
        fall=max(score - imagined.min(), 0),
        rise=max(imagined.max() - score, 0),
    )


def _on_labels(metric: str, answers: Predictions, repeats: float) -> Influence:
    """By the jackknife too. Each label has an imagined example, independent of the others'."""
    rows, labels = answers.truth.shape
    each = np.array([answers.truth & answers.predicted, answers.truth, answers.predicted], np.int32)
    counts = each.sum(axis=1, keepdims=True)

    def scored(change: Any) -> Floats:
        return from_counts(metric, counts + change, several=True)

    score, one = float(scored(0)[0]), _HALF * repeats * np.eye(labels)
    found, missed, mistaken = (
        scored(np.multiply.outer(kind, one)) - score for kind in ((1, 1, 1), (0, 1, 0), (0, 0, 1))
    )
    size = np.max if metric in MICRO_METRICS else np.linalg.norm
    fall, rise = (float(size(by.clip(0))) for by in (-np.minimum(missed, mistaken), found))
    return Influence(score, (score - scored(-each)) * (rows - 1) / rows, fall, rise)


def _on_log_loss(answers: Predictions, repeats: float) -> Influence:
    """The imagined example is certain and right, or a mistake at the model's usual confidence."""
    rows = len(answers.truth)
    if answers.truth.ndim == 1:
        each = losses(confidence(answers.probabilities, answers.truth))
        surest = answers.probabilities.max(axis=1)
        mistake = float(losses(1 - surest).mean())
    else:  # the mean over the labels, of which the imagined example has one wrong
        given = np.where(answers.truth, answers.probabilities, 1 - answers.probabilities)
        each, surest = losses(given).mean(axis=1), np.maximum(given, 1 - given)
        mistake = float(losses(1 - surest).mean()) / given.shape[1]
    score = float(each.mean())
    of_each = (each - score) / rows
    weight = _weight(of_each, repeats)
    share = weight / (rows / repeats + weight)
    return Influence(score, of_each, share * score, share * max(mistake, score), weight)


def _on_roc_auc(answers: Predictions, repeats: float) -> Influence:
    """The imagined example is of the rarer class, and beats none or all of the other."""
    positive = answers.truth == 1
    score, of_each = placements(positive, answers.probabilities[:, 1])
    weight = _weight(of_each, repeats)
    share = weight / (min(positive.sum(), (~positive).sum()) / repeats + weight)
    return Influence(score, of_each, share * score, share * (1 - score), weight)


def _weight(of_each: Floats, repeats: float) -> float:
    """For a score of probabilities, where the imagined example is far beyond most real ones.

    It weighs one over the number of examples that carry the variance, and so fades as they grow.
    """
    squares = of_each**2
    if squares.sum() < 1e-24:
        return _HALF
    return min(_HALF, float(repeats * (squares**2).sum() / squares.sum() ** 2))
