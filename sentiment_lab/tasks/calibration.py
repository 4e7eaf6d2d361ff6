"""From a classifier's logits to probabilities that mean what they say.

The logits are divided by one temperature and each class gets a bias. Both are fitted on held-out
rows, under a prior that decides only where those rows are too few to.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.models.lbfgs import minimize

Floats = NDArray[np.float64]

# The prior on the slope, in log-odds for each standard deviation of the logits.
_SLOPE_FLOOR, _SLOPE_SPREAD = 0.25, 2.0
_ROWS_OF_PRIOR = 100  # what the training shares count for, beside the held-out rows' own


@dataclass(frozen=True)
class Calibration:
    """Calibrated logits are `logits / temperature + bias`."""

    temperature: float | tuple[float, ...] = 1.0  # one, or one for each label
    bias: tuple[float, ...] | None = None  # for each class
    fitted: bool = True  # false for a model that has seen no labels

    def __call__(self, logits: NDArray[Any]) -> Floats:
        return logits.astype(np.float64) / np.array(self.temperature) + np.array(self.bias or 0.0)


def calibrate(logits: NDArray[Any], wanted: Floats, shares: Floats, doubt: float) -> Calibration:
    """The calibration with the least log loss against `wanted`, a row of shares for each text.

    A class's mean probability comes out as its share of the rows. `shares`, those of training,
    stand in for it where a class has hardly any held-out rows. `doubt` is a number of further
    rows, taken to be answered by chance: a few rows without a mistake must not give certainty.
    """
    rows, classes = logits.shape
    if not rows:
        return Calibration(1.0, None)
    centre = logits.mean(axis=0, dtype=np.float64)
    scores = np.asfortranarray(logits - centre)  # NumPy is slow to reduce short rows
    scores -= scores.mean(axis=1, keepdims=True)
    spread = max(float(np.sqrt((scores**2).sum() / rows / (classes - 1) * 2)), 1e-6)
    scores /= spread
    aimed = float((scores * wanted).sum()) * rows / (rows + doubt)
    counts = rows * (wanted.sum(axis=0) + _ROWS_OF_PRIOR * shares) / (rows + _ROWS_OF_PRIOR)
    unit = np.sqrt(counts)  # in these units a rare class's bias converges as fast as any other

    def loss(values: Floats) -> tuple[float, Floats]:
        slope, bias = np.exp(values[0] / rows**0.5), values[1:] / unit
        calibrated = slope * scores + bias
        top = calibrated.max(axis=1, keepdims=True)
        powers = np.exp(calibrated - top)
        totals = powers.sum(axis=1, keepdims=True)
        powers /= totals
        value = (np.log(totals) + top).sum() - slope * aimed - bias @ counts
        value += (slope / _SLOPE_SPREAD) ** 2 / 2 - _SLOPE_FLOOR * np.log(slope)
        by_slope = (powers * scores).sum() - aimed + slope / _SLOPE_SPREAD**2 - _SLOPE_FLOOR / slope
        return value, np.r_[by_slope * slope / rows**0.5, (powers.sum(axis=0) - counts) / unit]

    start = np.r_[0, np.log(counts / rows) * unit]
    best = minimize(loss, start, tolerance=1e-10)
    temperature = spread / np.exp(best[0] / rows**0.5)
    bias = best[1:] / unit - centre / temperature
    return Calibration(float(temperature), tuple((bias - bias.mean()).tolist()))


def softmax(logits: NDArray[Any]) -> NDArray[Any]:
    """Each row of logits as probabilities."""
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)
