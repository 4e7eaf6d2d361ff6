"""A model's score on each value of a column, and the values on which it is worse beyond chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammainc, gammaincc

from sentiment_lab.data.grouping import value_order
from sentiment_lab.scoring.metrics import Floats, goodness
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.scoring.statistics import LEVEL, Estimate, estimate


@dataclass(frozen=True)
class Slice:
    """The rows that share one value: their score, and its 95% interval."""

    value: str
    rows: int
    score: float
    low: float
    high: float
    worse: bool  # than the other rows, beyond chance


def slices(metric: str, seeds: Sequence[Predictions], values: Sequence[str]) -> list[Slice]:
    """From each seed's answers for the same rows, and each row's value. In the values' order.

    The chance that any slice is called worse by luck is 5%, however many there are.
    """
    names = sorted(set(values), key=value_order)
    numbers = {name: number for number, name in enumerate(names)}
    codes = np.fromiter(map(numbers.__getitem__, values), np.int64, len(values))
    whole, sign = estimate(metric, seeds), goodness(metric, 1)
    chances = _chances(whole, codes, sign) if len(names) > 1 else np.ones(1)
    members = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    found = []
    for name, rows, chance in zip(names, members, chances, strict=True):
        own = estimate(metric, [answers.take(rows) for answers in seeds])
        worse = chance < LEVEL / len(names) and sign * own.mean < sign * whole.mean
        found.append(Slice(name, len(rows), own.mean, *own.interval, bool(worse)))
    return found


def _chances(whole: Estimate, codes: NDArray[np.int64], sign: int) -> Floats:
    """For each slice, how likely as many random examples are to harm the whole score as much.

    Its own score cannot be tested: a slice without a rare class has a low macro F1 however good
    the answers are. This is a permutation test, by the first three moments of its distribution.
    """
    count = codes.max() + 1
    units, unit_of = np.unique(whole.examples * count + codes, return_inverse=True)
    harm = -sign * np.bincount(unit_of, whole.by_answer) / np.bincount(unit_of)  # copies count once
    harm -= harm.mean()
    total, sizes = len(units), np.bincount(units % count).astype(np.float64)
    if total < 3 or np.ptp(harm) < 1e-15:
        return np.ones(count)
    pairs = sizes * (total - sizes) / (total - 1)
    spread = np.sqrt(pairs * (harm**2).mean())
    skew = pairs * (total - 2 * sizes) / (total - 2) * (harm**3).mean() / spread**3
    step = 2 * (harm**2).sum() / np.abs(harm).sum()  # from a right answer to a usual mistake
    return skewed_tail((np.bincount(units % count, harm) - step / 2) / spread, skew)


def skewed_tail(deviations: Floats, skew: Floats) -> Floats:
    """`scipy.stats.pearson3.sf`, without the slow import of that module."""
    rate = 2 / np.copysign(np.abs(skew).clip(1e-5), skew)
    place = (rate * (deviations + rate)).clip(0)
    return np.where(rate > 0, gammaincc(rate**2, place), gammainc(rate**2, place))
