"""A saved model's scores on labelled rows."""

from typing import Any

from sentiment_lab.data.corpus import Split
from sentiment_lab.inference.model import Model
from sentiment_lab.scoring.metrics import decide, score
from sentiment_lab.terminal import say


def evaluate(model: Model, rows: Split) -> dict[str, Any]:
    """The scores that a run records."""
    say(f"Rows scored: {len(rows):,}")
    probabilities = model.probabilities(rows.texts)
    return score(model.labels, rows.targets, decide(probabilities, model.threshold), probabilities)
