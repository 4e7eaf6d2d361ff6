"""A run's stored answers, checked against its record."""

import numpy as np

from sentiment_lab.runs.predictions import read_predictions
from sentiment_lab.runs.run import Run
from sentiment_lab.scoring.predictions import Predictions


def predictions_of(run: Run) -> dict[str, Predictions]:
    """By split; an error unless they are the ones that the record describes."""
    record = run.record
    splits = read_predictions(run.folder, tuple(record.labels))
    # A run that cross-validated by itself answers each row several times for validation.
    found = {name: len(np.unique(p.ids) if record.folds else p.ids) for name, p in splits.items()}
    if found != {name: record.rows[name] for name in {"val", "test"} & set(record.metrics)}:
        raise ValueError("their rows are not those of the record")
    return splits
