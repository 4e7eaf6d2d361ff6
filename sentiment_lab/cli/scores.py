"""One model's scores on the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from sentiment_lab.terminal import print_table

_SHOWN = ("accuracy", "precision", "recall", "f1", "macro_f1")
_WIDEST_MATRIX = 12


def print_scores(labels: Sequence[str], splits: Mapping[str, Mapping[str, Any]]) -> None:
    """A row of scores for each split, then the confusion matrix of test, or else of the first."""
    rows = [[name, *(f"{found[key]:.2%}" for key in _SHOWN)] for name, found in splits.items()]
    print_table(["", *_SHOWN], rows)
    if len(labels) <= _WIDEST_MATRIX:
        name = "test" if "test" in splits else next(iter(splits))
        counts = zip(labels, splits[name]["confusion"], strict=True)
        print()
        print_table(
            [f"{name}: true \\ predicted", *labels],
            [[label, *(f"{count:,}" for count in row)] for label, row in counts],
        )
