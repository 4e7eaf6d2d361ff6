"""Every reported score comes from `score`."""

from collections.abc import Sequence
from typing import Any

from sentiment_lab.scoring.metrics import (
    RANKING_METRICS,
    calibration_error,
    confusion_matrix,
    per_class,
)
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.scoring.statistics import estimate


def score(labels: Sequence[str], answers: Predictions) -> dict[str, Any]:
    """All scores of one split, as they stand under `metrics.val` and `metrics.test`.

    `intervals` holds the 95% interval of each one that can rank runs. There, an example that is
    answered several times, under one id, counts once.
    """
    confusion = confusion_matrix(answers.truth, answers.predicted, len(labels))
    binary, support = len(labels) == 2, confusion.sum(axis=1)
    names = [name for name in RANKING_METRICS if name != "roc_auc" or (binary and support.all())]
    estimates = {name: estimate(name, [answers]) for name in names}
    scores: dict[str, Any] = {name: each.mean for name, each in estimates.items()}
    if binary:
        scores.setdefault("roc_auc", None)  # it needs rows of both classes
    scores["calibration_error"] = calibration_error(answers.truth, answers.probabilities)
    scores["intervals"] = {name: list(each.interval) for name, each in estimates.items()}
    scores["per_class"] = {
        label: {"precision": float(p), "recall": float(r), "f1": float(f), "rows": int(rows)}
        for label, p, r, f, rows in zip(labels, *per_class(confusion), support, strict=True)
    }
    scores["confusion"] = confusion.tolist()
    return scores
