"""How many texts a model can be left to label alone, and how often it is then right."""

from dataclasses import dataclass

from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.scoring.statistics import estimate

LEVELS = (0.9, 0.95, 0.99)


@dataclass(frozen=True)
class Automated:
    """The rows that `--sure` would answer. Without any, the last three are None."""

    sure: float
    rows: int
    share: float  # of all rows
    right: float | None = None  # the share of these answers that is right, and its 95% interval
    low: float | None = None
    high: float | None = None


def automation(answers: Predictions) -> list[Automated]:
    """One for each of `LEVELS`."""
    confidence = answers.confidence
    found = []
    for sure in LEVELS:
        if not (kept := confidence >= sure).any():
            found.append(Automated(sure, 0, 0.0))
            continue
        right = estimate("accuracy", [answers.take(kept)])
        rows = int(kept.sum())
        found.append(Automated(sure, rows, rows / len(kept), right.mean, *right.interval))
    return found
