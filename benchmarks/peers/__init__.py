"""Other ways to classify texts, which the benchmarks compare ours with.

A peer is a module here with a function `fit(job, **options) -> Fitted`. It runs in a process of
its own, and imports nothing of `sentiment_lab`. Benchmarks start that process with `client.ask`.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ENCODER, PREFIX = "intfloat/e5-small-v2", "query: "


class Rows(NamedTuple):
    """Texts, with the number of each one's class, or a list of numbers for several labels."""

    texts: list[str]
    labels: list


class Job(NamedTuple):
    """What a peer may learn from, and a folder for its files."""

    train: Rows
    val: Rows
    folder: Path


class Fitted(NamedTuple):
    """A function from raw texts to classes (or a flag per label), and figures on the training."""

    label: Callable[[list[str]], list]
    notes: dict[str, float] | None = None
