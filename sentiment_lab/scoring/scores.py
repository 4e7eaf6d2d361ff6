"""Every reported score comes from `score`."""

from collections.abc import Sequence
from typing import Any

from sentiment_lab.scoring.metrics import (
    calibration_error,
    class_counts,
    confusion_of,
    metrics_of,
    per_class,
)
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.scoring.statistics import estimate


def score(labels: Sequence[str], answers: Predictions) -> dict[str, Any]:
    """All scores of one split, as they stand under `metrics.val` and `metrics.test`.

    `intervals` holds the 95% interval of each one that can rank runs. There, an example that is
    answered several times, under one id, counts once.
    """
    confusion = confusion_of(answers)
    support = class_counts(confusion)[1]
    estimates = {name: estimate(name, [answers]) for name in metrics_of(answers)}
    scores: dict[str, Any] = {name: each.mean for name, each in estimates.items()}
    if confusion.shape == (2, 2):
        scores.setdefault("roc_auc", None)  # it needs rows of both classes
    scores["calibration_error"] = calibration_error(answers.truth, answers.probabilities)
    scores["intervals"] = {name: list(each.interval) for name, each in estimates.items()}
    scores["per_class"] = {
        label: {"precision": float(p), "recall": float(r), "f1": float(f), "rows": int(rows)}
        for label, p, r, f, rows in zip(labels, *per_class(confusion), support, strict=True)
    }
    scores["confusion"] = confusion.tolist()
    return scores
