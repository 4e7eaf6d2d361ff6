"""Whether more labels still pay, judged by what the last doubling of them gained."""

from statistics import NormalDist

import numpy as np

from sentiment_lab.scoring.metrics import ERRORS, goodness
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.scoring.statistics import LEVEL, estimate, p_value

_WORTH_IT = 0.01  # of the metric, for twice the labels


def verdict(metric: str, half: Predictions, whole: Predictions) -> str:
    """Some sentences, from the answers for the same rows after half of the labels and after all."""
    before, after = (estimate(metric, [answers]) for answers in (half, whole))
    moved, rows = after.mean - before.mean, len(whole.ids)
    gain = goodness(metric, moved)
    error = float(np.std(after.influence - before.influence) * rows**0.5)
    # A few rows on which both agree show no spread, and must not pass for certainty.
    margin = NormalDist().inv_cdf(1 - LEVEL / 2) * error + 2 / rows
    amount = f"{100 * moved:+.1f} ± {100 * margin:.1f} points"
    amount = f"{moved:+.3f} ± {margin:.3f}" if metric in ERRORS else amount
    change = f"From half of the labels to all, {metric} changed by {amount}"
    if gain - margin > 0:
        return f"More labels still pay. {change}."
    if gain + margin < _WORTH_IT:
        return f"More labels no longer pay for this model. {change}."
    # The probabilities show progress on far fewer rows than the decisions do.
    before, after = (estimate("log_loss", [answers]) for answers in (half, whole))
    if gain >= 0 and after.mean < before.mean and p_value(before, after) < LEVEL:
        return f"More labels still pay. {change}, and log loss fell by more than chance."
    return (
        f"Whether more labels still pay cannot be told from {rows:,} held-out rows. {change}, "
        "which may be much or nothing."
    )
