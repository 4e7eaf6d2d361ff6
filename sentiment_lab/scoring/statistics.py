"""How far a score can be trusted, given that both the examples and the seeds are a sample.

Every score is reduced to one small contribution per example and seed. Its variance is then that
of a two-way table: a part from the seeds, and a part from the examples. docs/statistics.md has the
method in full.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, stdtr, stdtrit  # scipy.stats takes a second to import

from sentiment_lab.scoring.influence import influence
from sentiment_lab.scoring.metrics import ERRORS, Floats
from sentiment_lab.scoring.predictions import Predictions

LEVEL = 0.05


@dataclass(frozen=True)
class Estimate:
    """A score over one or more seeds, with what its interval and its tests need."""

    scores: Floats  # one per seed
    by_answer: Floats  # how much each answer moves the mean score
    examples: NDArray[np.int64]  # which example each answer is for, from 0
    interplay: float  # the variance that shows among both the seeds and the examples
    fall: float  # these three are of the imagined example: see `Influence`
    rise: float
    weight: float
    is_share: bool  # at most 1
    least: float = 0.0  # the lowest score that there can be

    @property
    def mean(self) -> float:
        """The score, averaged over the seeds."""
        return float(self.scores.mean())

    @property
    def influence(self) -> Floats:
        """How much each example moves the mean score, over all its answers."""
        return np.bincount(self.examples, weights=self.by_answer).astype(float)

    @property
    def spread(self) -> float | None:
        """The standard deviation between seeds."""
        return float(self.scores.std(ddof=1)) if len(self.scores) > 1 else None

    @cached_property
    def interval(self) -> tuple[float, float]:
        """Where the score would lie with endless seeds and examples, at 95% confidence."""
        variance, freedom = self.uncertainty()
        t = float(stdtrit(freedom, 1 - LEVEL / 2))
        low, high = (
            self._moved(self.mean + shift, steps * math.sqrt(variance + shift**2 / self.weight))
            for shift, steps in ((-self.fall, -t), (self.rise, t))
        )
        return min(low, self.mean), max(high, self.mean)

    def uncertainty(self, other: "Estimate | None" = None) -> tuple[float, float]:
        """The variance of the score, or of its gap to another, and its degrees of freedom."""
        if other is None:
            return _uncertainty(self.influence, [self])
        examples = min(self.examples, other.examples, key=np.max)  # format 1 knows of no copies
        effects = np.bincount(examples, weights=self.by_answer - other.by_answer)
        return _uncertainty(effects, [self, other])

    def _moved(self, score: float, margin: float) -> float:
        """Add a margin on the scale on which the variance does not depend on the score."""
        span = 1 - self.least
        return self.least + span * self._moved_from_zero((score - self.least) / span, margin / span)

    def _moved_from_zero(self, score: float, margin: float) -> float:
        if score <= 0 or (self.is_share and score >= 1):
            return float(score > 0)
        root = math.sqrt(score)
        if not self.is_share:
            return max(root + margin / (2 * root), 0) ** 2
        angle = math.asin(root) + margin / (2 * root * math.sqrt(1 - score))
        return math.sin(min(max(angle, 0), math.pi / 2)) ** 2


def estimate(metric: str, seeds: Sequence[Predictions]) -> Estimate:
    """From each seed's answers for the same examples. A row and its copies are one example."""
    distinct, examples = np.unique(seeds[0].examples, return_inverse=True)
    parts = [influence(metric, answers, len(examples) / len(distinct)) for answers in seeds]
    by_seed = np.array([part.of_each for part in parts], float)
    if (folds := len(seeds[0].by_fold())) > 1:
        # The score speaks for a model that was fitted on all rows, and the folds' models share
        # most of theirs. Nadeau and Bengio's correction allows for that.
        by_seed *= math.sqrt(1 + folds / (folds - 1))
    mean, count = by_seed.mean(axis=0), len(seeds)
    pairs = count * (count - 1)
    return Estimate(
        scores=np.array([part.score for part in parts]),
        by_answer=mean,
        examples=examples,
        interplay=sum(_variance(np.bincount(examples, weights=own - mean)) for own in by_seed)
        / pairs
        if pairs
        else 0.0,
        fall=fmean(part.fall for part in parts),
        rise=fmean(part.rise for part in parts),
        weight=fmean(part.weight for part in parts),
        is_share=metric not in ERRORS,
        least=-1.0 if metric == "kappa" else 0.0,
    )


def p_value(one: Estimate, other: Estimate) -> float:
    """Two-sided and paired by example, for the hypothesis that the two are equally good."""
    lower, higher = sorted([one, other], key=lambda each: each.mean)
    gap = higher.mean - lower.mean
    shift = higher.fall + lower.rise  # the imagined example speaks against the gap
    if gap - shift < 1e-12:
        return 1.0
    variance, freedom = one.uncertainty(other)
    variance += shift**2 / fmean([one.weight, other.weight])
    # Under the hypothesis the examples vary around no gap, as in McNemar's test.
    variance += gap**2 / (min(one.examples.max(), other.examples.max()) + 1)
    return float(2 * stdtr(freedom, (shift - gap) / math.sqrt(variance)))


def corrected(p_values: Sequence[float], chosen: bool = True) -> list[float]:
    """Holm's correction of each row's test against one row.

    If the data has `chosen` that row, any pair could have been tested, and all pairs count.
    """
    count = len(p_values)
    order = np.argsort(p_values)
    factors = (count * (count + 1) // 2 if chosen else count) - np.arange(count)
    adjusted = np.empty(count)
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * factors).clip(max=1)
    return adjusted.tolist()


def _uncertainty(effects: NDArray[Any], parts: Sequence[Estimate]) -> tuple[float, float]:
    """The variance of one estimate or of a difference, and its degrees of freedom."""
    seeded = [part.scores for part in parts if len(part.scores) > 1]
    from_seeds = np.array([scores.var(ddof=1) / len(scores) for scores in seeded])
    from_examples = _variance(effects)
    from_examples -= min(sum(part.interplay for part in parts), from_examples, from_seeds.sum())
    # A few seeds often agree by luck, and Satterthwaite's formula would then trust them far too
    # much. So it is given their variance's upper 75% confidence limit.
    freedoms = np.array([len(scores) - 1.0 for scores in seeded])
    high = from_seeds * freedoms / chdtri(freedoms, 0.75)
    weight = (high**2 / freedoms).sum() + from_examples**2 / max(len(effects) - 1, 1)
    freedom = (high.sum() + from_examples) ** 2 / weight if weight else len(effects)
    return float(from_seeds.sum() + from_examples), float(freedom)


def _variance(effects: NDArray[Any]) -> float:
    return float(effects.var(ddof=1) * len(effects)) if len(effects) > 1 else 0.0
