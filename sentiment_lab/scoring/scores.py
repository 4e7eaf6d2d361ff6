"""Every reported score comes from `score`."""

from collections.abc import Sequence
from typing import Any

from sentiment_lab.scoring import metrics
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.scoring.statistics import estimate


def score(labels: Sequence[str], answers: Predictions) -> dict[str, Any]:
    """All scores of one split, as they stand under `metrics.val` and `metrics.test`.

    `intervals` holds the 95% interval of each one that can rank runs. There, an example that is
    answered several times, under one id, counts once.
    """
    scores = metrics.score(tuple(labels), answers.truth, answers.predicted, answers.probabilities)
    names = [name for name in metrics.RANKING_METRICS if scores.get(name) is not None]
    scores["intervals"] = {name: list(estimate(name, [answers]).interval) for name in names}
    return scores
