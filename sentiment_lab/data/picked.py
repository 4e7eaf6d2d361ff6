"""The rows that `suggest` picked for being hard. They are no fair sample, so they only train."""

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.corpus import Split
from sentiment_lab.data.labels import label_key
from sentiment_lab.data.names import PICKED, SUGGESTED
from sentiment_lab.data.readers.batch import Batch


def picked_in(batch: Batch) -> NDArray[np.bool_]:
    """For each row of a file, whether it is marked as picked."""
    if SUGGESTED not in batch.columns:
        return np.zeros(len(batch), bool)
    return np.array([label_key(cell) == PICKED for cell in batch.strings(SUGGESTED)], bool)


def is_picked(rows: Split) -> NDArray[np.bool_]:
    """For each labelled row, whether it was picked."""
    if SUGGESTED not in rows.columns:
        return np.zeros(len(rows), bool)
    return np.array(rows.columns[SUGGESTED], str) == PICKED


def unpicked(rows: Split) -> Split:
    """The rows that tell how common each class is: those not picked, if there are any."""
    picked = is_picked(rows)
    return rows.take(np.flatnonzero(~picked)) if 0 < picked.sum() < len(rows) else rows
