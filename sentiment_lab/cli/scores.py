"""One model's scores on the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from sentiment_lab.terminal import print_table

_SHOWN = ("accuracy", "precision", "recall", "f1", "macro_f1")
_WIDEST_MATRIX = 12


def print_scores(
    labels: Sequence[str], splits: Mapping[str, Mapping[str, Any]], matrix_of: str = "test"
) -> None:
    """Each split's scores and intervals, then the confusion matrix of one, or else of the first."""
    rows = []
    for name, scores in splits.items():
        rows.append([name, *(figure(key, scores[key]) for key in _SHOWN)])
        if intervals := scores.get("intervals"):  # records of format 1 have none
            rows.append(["  95% CI", *(span(key, *intervals[key]) for key in _SHOWN)])
    print_table(["", *_SHOWN], rows)
    if len(labels) <= _WIDEST_MATRIX:
        name = matrix_of if matrix_of in splits else next(iter(splits))
        counts = zip(labels, splits[name]["confusion"], strict=True)
        print()
        print_table(
            [f"{name}: true \\ predicted", *labels],
            [[label, *(f"{count:,}" for count in row)] for label, row in counts],
        )


def figure(metric: str, score: float) -> str:
    """A score as tables show it."""
    return f"{score:.3f}" if metric == "log_loss" else f"{score:.2%}"


def span(metric: str, low: float, high: float) -> str:
    """A score's interval as tables show it."""
    if metric == "log_loss":
        return f"{low:.3f}–{high:.3f}"
    return f"{100 * low:.1f}–{100 * high:.1f}"
