"""One model's scores on the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from sentiment_lab.scoring.metrics import ERRORS, MICRO_METRICS, RATING_METRICS, in_words
from sentiment_lab.terminal import print_table

Scores = Mapping[str, Any]

# A table for each of these that the scores have, so that none is wider than a terminal.
_TABLES = (("accuracy", "precision", "recall", "f1", "macro_f1"), RATING_METRICS, MICRO_METRICS)
_PER_LABEL = ("precision", "recall", "f1")
_WIDEST_MATRIX = 12


def print_scores(labels: Sequence[str], splits: Mapping[str, Scores], detail: str = "test") -> None:
    """Each split's scores and intervals; then by label those of one split, or else of the first."""
    name = detail if detail in splits else next(iter(splits))
    for metrics in _TABLES:
        if metrics[0] in splits[name]:
            _print_metrics(metrics, splits)
            print()
    confusion = splits[name]["confusion"]
    if len(labels) > _WIDEST_MATRIX or isinstance(confusion[0][0], list):  # or one for each label
        rows = [
            [label, f"{own['rows']:,}", *(in_words(key, own[key]) for key in _PER_LABEL)]
            for label, own in splits[name]["per_class"].items()
        ]
        print_table([name, "rows", *_PER_LABEL], rows)
    else:
        counts = zip(labels, confusion, strict=True)
        print_table(
            [f"{name}: true \\ predicted", *labels],
            [[label, *(f"{count:,}" for count in row)] for label, row in counts],
        )


def span(metric: str, low: float, high: float) -> str:
    """A score's interval as tables show it."""
    return f"{low:.3f}–{high:.3f}" if metric in ERRORS else f"{100 * low:.1f}–{100 * high:.1f}"


def _print_metrics(metrics: Sequence[str], splits: Mapping[str, Scores]) -> None:
    rows = []
    for name, scores in splits.items():
        rows.append([name, *(in_words(key, scores[key]) for key in metrics)])
        if intervals := scores.get("intervals"):  # records of format 1 have none
            rows.append(["  95% CI", *(span(key, *intervals[key]) for key in metrics)])
    print_table(["", *metrics], rows)
