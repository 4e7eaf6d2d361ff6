"""`experiment=auto` against the default `model=transformer`, by the metric that it runs for.

Each is a whole command with a cold cache. With --fasttext, its autotune runs too.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measuring import OURS, load, print_markdown, run
from benchmarks.peers.client import ask
from sentiment_lab.runs.record import Record
from sentiment_lab.runs.selection import best_run
from sentiment_lab.scoring.metrics import confusion_matrix, from_confusion


def ours(*words: str) -> tuple[str, str]:
    """The metric, and the test score with the time taken."""
    with tempfile.TemporaryDirectory() as folder:
        cache = str(Path(folder, "cache"))
        done = run(*OURS, *words, f"output_dir={folder}", SENTIMENT_LAB_CACHE=cache)
        record = Record.read(best_run(Path(folder)))
    score = record.metrics["test"][record.metric]
    return record.metric, f"{100 * score:.1f} ({done.seconds / 60:.1f} min)"


def autotuned(data: str, metric: str, minutes: float) -> str:
    corpus = load(data)
    splits = corpus.train, corpus.val, corpus.test
    theirs = ask("fasttext", *splits, autotune_seconds=round(60 * minutes))
    answers = np.array(theirs.labelled.answers)
    confusion = confusion_matrix(corpus.test.targets, answers, len(corpus.labels))
    return f"{100 * from_confusion(metric, confusion):.1f}"


def compare(name: str, budgets: list[float], with_fasttext: bool) -> list[str]:
    data = f"dataset={name}"
    found = [ours("experiment=auto", data, f"budget_minutes={minutes}") for minutes in budgets]
    metric = found[0][0]
    row = [name, metric, ours("model=transformer", data, f"metric={metric}")[1]]
    row += [score for _, score in found]
    if with_fasttext:
        row.append(autotuned(data, metric, max(budgets)))
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.auto", description=__doc__)
    parser.add_argument(
        "corpora", nargs="*", default=["rotten_tomatoes", "tweets", "sst5", "hotel_zh"]
    )
    parser.add_argument("--minutes", type=float, nargs="+", default=[2, 10])
    parser.add_argument("--fasttext", action="store_true")
    given = parser.parse_args()
    header = ["Corpus", "Metric", "`transformer`", *(f"`auto`, {m:g} min" for m in given.minutes)]
    print_markdown(
        [*header, "fastText"] if given.fasttext else header,
        (compare(name, given.minutes, given.fasttext) for name in given.corpora),
    )
