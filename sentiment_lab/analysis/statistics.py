"""How far a score can be trusted, given that both the examples and the seeds are a sample.

Every score is reduced to one small contribution per example and seed. Its variance is then that
of a two-way table: a part from the seeds, and a part from the examples. docs/comparing.md has the
method in full.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, stdtr, stdtrit  # scipy.stats takes a second to import

from sentiment_lab.runs.predictions import Predictions
from sentiment_lab.runs.scores import METRICS, confusion_matrix, metrics_from_confusion

LEVEL = 0.05

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    scores: Floats  # one per seed
    influence: Floats  # how much each prediction moves the mean score
    examples: NDArray[np.int64]  # which example each prediction is of; folds can repeat one
    interplay: float  # the variance that shows among both the seeds and the examples
    ceiling: float

    @property
    def mean(self) -> float:
        return float(self.scores.mean())

    @property
    def spread(self) -> float | None:
        """The standard deviation between seeds."""
        return float(self.scores.std(ddof=1)) if len(self.scores) > 1 else None

    @property
    def interval(self) -> tuple[float, float]:
        error, freedom = _uncertainty(self.influence, [self])
        margin = float(stdtrit(freedom, 1 - LEVEL / 2)) * error
        return max(self.mean - margin, 0.0), min(self.mean + margin, self.ceiling)


def estimate(metric: str, seeds: Sequence[Predictions]) -> Estimate:
    """From each seed's predictions for the same examples."""
    scores, influences = zip(*(_contributions(metric, seed) for seed in seeds), strict=True)
    examples = np.unique(seeds[0].ids, return_inverse=True)[1]
    mean, count = np.mean(influences, axis=0), len(seeds)
    squares = sum(_variance(influence - mean, examples) for influence in influences)
    interplay = squares / (count * (count - 1)) if count > 1 else 0.0
    ceiling = np.inf if metric == "log_loss" else 1.0
    return Estimate(np.array(scores), mean, examples, interplay, ceiling)


def p_value(one: Estimate, other: Estimate) -> float:
    """Two-sided and paired by example, for the hypothesis that the two are equally good."""
    gap = abs(one.mean - other.mean)
    if gap < 1e-12:
        return 1.0
    error, freedom = _uncertainty(one.influence - other.influence, [one, other])
    return float(2 * stdtr(freedom, -gap / error)) if error else 0.0


def corrected(p_values: Sequence[float]) -> list[float]:
    """Holm's correction of each row's test against the top row.

    The data chose the top row, so any pair of rows could have been tested, and all pairs count.
    """
    count = len(p_values)
    order = np.argsort(p_values)
    factors = count * (count + 1) // 2 - np.arange(count)
    adjusted = np.empty(count)
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * factors).clip(max=1)
    return adjusted.tolist()


def _uncertainty(influence: Floats, parts: Sequence[Estimate]) -> tuple[float, float]:
    """The standard error of one estimate or of a difference, and its degrees of freedom."""
    examples = parts[0].examples
    shared = sum(part.interplay for part in parts)
    from_examples = max(_variance(influence, examples) - shared, 0.0)
    seeded = [part.scores for part in parts if len(part.scores) > 1]
    from_seeds = np.array([scores.var(ddof=1) / len(scores) for scores in seeded])
    freedoms = np.array([len(scores) - 1.0 for scores in seeded])
    # A few seeds often agree by luck, and Satterthwaite's formula would then trust them far too
    # much. So it is given a high estimate of their variance.
    high = from_seeds * freedoms / chdtri(freedoms, 0.9)
    weight = (high**2 / freedoms).sum() + from_examples**2 / max(examples.max(), 1)
    freedom = (high.sum() + from_examples) ** 2 / weight if weight else 1.0
    return float(np.sqrt(from_seeds.sum() + from_examples)), float(freedom)


def _variance(influence: Floats, examples: NDArray[np.int64]) -> float:
    totals = np.bincount(examples, weights=influence)
    return float(totals.var(ddof=1) * len(totals)) if len(totals) > 1 else 0.0


def _contributions(metric: str, seen: Predictions) -> tuple[float, Floats]:
    """The score, and by how much each prediction raises it."""
    if metric in METRICS:
        return _jackknife(metric, seen)
    if metric == "log_loss":
        of_truth = seen.probabilities[np.arange(len(seen.truth)), seen.truth].astype(np.float64)
        losses = -np.log(of_truth.clip(1e-15))
        return float(losses.mean()), (losses - losses.mean()) / len(losses)
    return _placements(seen.truth == 1, seen.probabilities[:, 1])


def _jackknife(metric: Any, seen: Predictions) -> tuple[float, Floats]:
    """Leave out one example at a time. All those in one cell of the confusion matrix act alike."""
    classes, rows = seen.probabilities.shape[1], len(seen.truth)
    confusion = confusion_matrix(seen.truth, seen.predicted, classes)
    whole = float(metrics_from_confusion(confusion)[metric])
    effects = np.zeros(classes**2)
    filled = np.flatnonzero(confusion)
    for cells in np.array_split(filled, len(filled) * classes**2 // 2**22 + 1):  # bounds memory
        without = np.tile(confusion.ravel(), (len(cells), 1))
        without[np.arange(len(cells)), cells] -= 1
        scores = metrics_from_confusion(without.reshape(-1, classes, classes))[metric]
        effects[cells] = (whole - scores) * (rows - 1) / rows
    return whole, effects[seen.truth * classes + seen.predicted]


def _placements(positive: NDArray[np.bool_], scores: NDArray[Any]) -> tuple[float, Floats]:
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
