"""`metrics.csv`: loss and scores per epoch."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from sentiment_lab.files import write_text
from sentiment_lab.scoring.metrics import METRICS

HISTORY_FILE = "metrics.csv"
COLUMNS = ("epoch", "train_loss", "val_loss", *(f"val_{name}" for name in METRICS), "seconds")


def write_history(run: Path, epochs: Sequence[Mapping[str, float]]) -> None:
    """The usual columns, and after them whatever else the rows hold."""
    text = io.StringIO()
    others = sorted({name for row in epochs for name in row}.difference(COLUMNS))
    writer = csv.DictWriter(text, [*COLUMNS, *others], lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: f"{value:.7g}" for name, value in row.items()} for row in epochs)
    write_text(run / HISTORY_FILE, text.getvalue())


def read_history(run: Path) -> list[dict[str, float]]:
    """The rows, each without its empty cells."""
    with (run / HISTORY_FILE).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [{name: float(value) for name, value in row.items() if value} for row in rows]
