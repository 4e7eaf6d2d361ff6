"""How each example moves a score: those that were scored, and one that the sample may lack."""

from dataclasses import dataclass

import numpy as np

from sentiment_lab.scoring.metrics import (
    METRICS,
    Floats,
    confusion_matrix,
    from_confusion,
    losses,
    placements,
    with_one_more,
)
from sentiment_lab.scoring.predictions import Predictions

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
    if metric in METRICS:
        return _on_confusion(metric, answers, repeats)
    return {"log_loss": _on_log_loss, "roc_auc": _on_roc_auc}[metric](answers, repeats)


def _on_confusion(metric: str, answers: Predictions, repeats: float) -> Influence:
    """By the jackknife. All the examples in one cell of the confusion matrix act alike."""
    classes, rows = answers.probabilities.shape[1], len(answers.truth)
    confusion = confusion_matrix(answers.truth, answers.predicted, classes)
    score = float(from_confusion(metric, confusion))
    effects = (score - with_one_more(metric, confusion, -1)) * (rows - 1) / rows
    imagined = with_one_more(metric, confusion, _HALF * repeats)
    present = confusion.any(axis=1)
    if present.sum() > 1:  # the score is of the classes that the examples have
        imagined = imagined[present][:, present]
    return Influence(
        score,
        effects[answers.truth, answers.predicted],
        fall=max(score - imagined.min(), 0),
        rise=max(imagined.max() - score, 0),
    )


def _on_log_loss(answers: Predictions, repeats: float) -> Influence:
    """The imagined example is certain and right, or a mistake at the model's usual confidence."""
    rows = len(answers.truth)
    each = losses(answers.probabilities[np.arange(rows), answers.truth])
    score, mistake = float(each.mean()), float(losses(1 - answers.probabilities.max(axis=1)).mean())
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
