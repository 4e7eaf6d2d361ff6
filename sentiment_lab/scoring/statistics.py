"""How far a score can be trusted, given that both the examples and the seeds are a sample.

Every score is reduced to one small contribution per example and seed. Its variance is then that
of a two-way table: a part from the seeds, and a part from the examples. docs/comparing.md has the
method in full.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, stdtr, stdtrit  # scipy.stats takes a second to import

from sentiment_lab.scoring.metrics import (
    METRICS,
    confusion_matrix,
    metrics_from_confusion,
    placements,
)
from sentiment_lab.scoring.predictions import Predictions

LEVEL = 0.05

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    scores: Floats  # one per seed
    influence: Floats  # how much each prediction moves the mean score
    examples: NDArray[np.int64]  # which example each prediction is of; folds can repeat one
    interplay: float  # the variance that shows among both the seeds and the examples
    is_share: bool  # between 0 and 1

    @property
    def mean(self) -> float:
        return float(self.scores.mean())

    @property
    def size(self) -> int:
        return int(self.examples.max()) + 1

    @property
    def spread(self) -> float | None:
        """The standard deviation between seeds."""
        return float(self.scores.std(ddof=1)) if len(self.scores) > 1 else None

    @property
    def interval(self) -> tuple[float, float]:
        error, freedom = _uncertainty(self.influence, [self])
        mean, t = self.mean, float(stdtrit(freedom, 1 - LEVEL / 2))
        if not self.is_share:
            return max(mean - t * error, 0.0), mean + t * error
        # Wilson's interval at the effective sample size: 20 right of 20 is no proof of 100%.
        binomial = mean * (1 - mean)
        pull = t**2 * (error**2 / binomial if error * binomial > 1e-12 else 1 / self.size)
        centre, margin = mean + pull / 2, math.sqrt(pull * binomial + pull**2 / 4)
        return max((centre - margin) / (1 + pull), 0.0), min((centre + margin) / (1 + pull), 1.0)


def estimate(metric: str, seeds: Sequence[Predictions]) -> Estimate:
    """From each seed's predictions for the same examples."""
    scores, influences = zip(*(_contributions(metric, seed) for seed in seeds), strict=True)
    examples = np.unique(seeds[0].ids, return_inverse=True)[1]
    mean, count = np.mean(influences, axis=0), len(seeds)
    squares = sum(_variance(influence - mean, examples) for influence in influences)
    interplay = squares / (count * (count - 1)) if count > 1 else 0.0
    return Estimate(np.array(scores), mean, examples, interplay, metric != "log_loss")


def p_value(one: Estimate, other: Estimate) -> float:
    """Two-sided and paired by example, for the hypothesis that the two are equally good."""
    gap = abs(one.mean - other.mean)
    if gap < 1e-12:
        return 1.0
    error, freedom = _uncertainty(one.influence - other.influence, [one, other])
    # Under the hypothesis the examples vary around no gap, as in McNemar's test.
    return float(2 * stdtr(freedom, -gap / math.sqrt(error**2 + gap**2 / one.size)))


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
    seeded = [part.scores for part in parts if len(part.scores) > 1]
    from_seeds = np.array([scores.var(ddof=1) / len(scores) for scores in seeded])
    from_examples = _variance(influence, parts[0].examples)
    from_examples -= min(sum(part.interplay for part in parts), from_examples, from_seeds.sum())
    # A few seeds often agree by luck, and Satterthwaite's formula would then trust them far too
    # much. So it is given their variance's upper 75% confidence limit.
    freedoms = np.array([len(scores) - 1.0 for scores in seeded])
    high = from_seeds * freedoms / chdtri(freedoms, 0.75)
    weight = (high**2 / freedoms).sum() + from_examples**2 / max(parts[0].size - 1, 1)
    freedom = (high.sum() + from_examples) ** 2 / weight if weight else parts[0].size
    return math.sqrt(from_seeds.sum() + from_examples), float(freedom)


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
    return placements(seen.truth == 1, seen.probabilities[:, 1])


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
