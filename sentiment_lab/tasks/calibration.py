"""Temperature scaling (Guo et al., 2017): one divisor for the logits, which keeps their order."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def fit_temperature(logits: NDArray[Any], truth: NDArray[np.int64]) -> float:
    """The temperature with the least log loss on these rows."""
    logits = logits.astype(np.float64)
    # Platt's soft targets: a validation set without mistakes must not give certainty.
    doubt = 1 / (len(truth) + 2)
    aimed = (1 - doubt) * logits[np.arange(len(truth)), truth] + doubt * logits.mean(axis=1)
    low, high = -7.0, 12.0  # its logarithm; the loss is convex in 1/T, so bisect the slope
    for _ in range(30):
        middle = (low + high) / 2
        overconfident = (softmax(logits / np.exp(middle)) * logits).sum() > aimed.sum()
        low, high = (middle, high) if overconfident else (low, middle)
    return float(np.exp(middle))


def softmax(logits: NDArray[Any]) -> NDArray[Any]:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)
