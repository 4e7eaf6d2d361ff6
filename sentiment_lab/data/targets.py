"""Counting the targets of labelled rows, whether each has one class or any number of labels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# For each row, the position of its class, or a boolean for each label.
Targets = NDArray[Any]


def label_counts(targets: Targets, labels: int) -> NDArray[np.int64]:
    """How many rows have each of that many labels."""
    return np.bincount(targets, minlength=labels) if targets.ndim == 1 else targets.sum(axis=0)


def has_label(targets: Targets, label: int) -> NDArray[np.bool_]:
    """For each row, whether it has the label at that position."""
    return targets == label if targets.ndim == 1 else targets[:, label]


def label_sets(targets: Targets) -> NDArray[np.int64]:
    """A number for each row, equal for rows with the same labels."""
    if targets.ndim == 1:
        return targets
    packed = np.ascontiguousarray(np.packbits(targets, axis=1))
    return np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
