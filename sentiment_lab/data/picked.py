"""The rows that `suggest` picked for being hard. They are no fair sample, so they only train."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.corpus import Split
from sentiment_lab.data.labels import label_key
from sentiment_lab.data.names import PICKED, SUGGESTED
from sentiment_lab.data.readers.batch import Batch
from sentiment_lab.data.readers.cells import is_missing


def picked_in(batch: Batch) -> NDArray[np.bool_]:
    """For each row of a file, whether it is marked as picked."""
    if SUGGESTED not in batch.columns:
        return np.zeros(len(batch), bool)
    return np.array([label_key(cell) == PICKED for cell in batch.strings(SUGGESTED)], bool)


def left_blank(batch: Batch, label_columns: Sequence[str]) -> NDArray[np.bool_]:
    """For each row of a file, whether it was on a sheet and nobody has filled it in.

    Such a row is unlabelled, even where an empty one would mean that no label applies.
    """
    if SUGGESTED not in batch.columns or not label_columns:
        return np.zeros(len(batch), bool)
    rows = zip(batch.strings(SUGGESTED), *map(batch.strings, label_columns), strict=True)
    return np.array(
        [not is_missing(kind) and all(map(is_missing, own)) for kind, *own in rows], bool
    )


def is_picked(rows: Split) -> NDArray[np.bool_]:
    """For each labelled row, whether it was picked."""
    if SUGGESTED not in rows.columns:
        return np.zeros(len(rows), bool)
    return np.array(rows.columns[SUGGESTED], str) == PICKED


def unpicked(rows: Split) -> Split:
    """The rows that tell how common each class is: those not picked, if there are any."""
    picked = is_picked(rows)
    return rows.take(np.flatnonzero(~picked)) if 0 < picked.sum() < len(rows) else rows
