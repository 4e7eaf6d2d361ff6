"""By how much one model is better than another on the same rows, and at most how much worse."""

import math
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from scipy.special import stdtrit

from sentiment_lab.scoring.metrics import ERRORS
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.scoring.statistics import LEVEL, Estimate, estimate


@dataclass(frozen=True)
class Difference:
    """A model's score less a reference's, with its 95% interval, paired by example."""

    metric: str
    estimate: float
    low: float
    high: float
    at_most_worse: float  # with 95% confidence, one-sided; below zero if it is surely better


def difference(metric: str, reference: Predictions, answers: Predictions) -> Difference:
    """From the two models' answers for the same rows."""
    old, new = estimate(metric, [reference]), estimate(metric, [answers])
    worse = (new, old) if metric in ERRORS else (old, new)
    low, high = -_most_above(old, new, LEVEL / 2), _most_above(new, old, LEVEL / 2)
    return Difference(metric, new.mean - old.mean, low, high, _most_above(*worse, LEVEL))


def _most_above(one: Estimate, other: Estimate, level: float) -> float:
    """The upper confidence limit of one score less the other.

    Two models that agree on fifty rows show no variance, though they may differ on the next. So,
    as in a score interval, the variance is that at the limit: it grows with each example on which
    they would have to differ for the gap to be that wide.
    """
    effects = one.influence - other.influence
    shift = one.rise + other.fall
    example = shift / fmean([one.weight, other.weight])
    t = float(stdtrit(max(len(effects) - 1, 1), 1 - level))
    variance = float(np.square(effects - effects.mean()).sum()) + shift * example
    half = t**2 * example / 2
    limit = one.mean - other.mean + shift + half + math.sqrt(half**2 + t**2 * variance)
    if not one.is_share:
        return limit
    # One example of a rare label moves a macro score far, but only a few can: that label's score
    # ends at 1. So the limit is no wider than the two scores' own intervals allow, and one row.
    return min(limit, one.interval[1] - other.interval[0] + 1 / len(effects), 1.0)
