"""A sweep through joblib against the same jobs in turn, and a search with and without pruning."""

import argparse
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import OURS, print_markdown, run
from sentiment_lab.runs.record import Record, find_runs

HEADER = ("Work", "Seconds", "CPU seconds", "Best validation score", "Ratio of times", "Target")
PARTS = ("joblib", "pruning")

Row = tuple[str, ...]


def measure(name: str, words: list[str], **environment: str) -> tuple[float, Row]:
    with tempfile.TemporaryDirectory() as output:
        before = os.times()
        seconds = run(*OURS, "-m", *words, f"output_dir={output}", **environment).seconds
        cpu = sum(os.times()[2:4]) - sum(before[2:4])
        records = map(Record.read, find_runs(Path(output)))
        best = max(each.metrics["val"][each.metric] for each in records if each.metrics)
    return seconds, (name, f"{seconds:.1f}", f"{cpu:.1f}", f"{best:.2%}")


def joblib(data: list[str]) -> Iterator[Row]:
    sweep = [*data, "model=gru", "seed=range(4)", "trainer.accelerator=cpu"]
    ours, row = measure("4 GRU jobs, joblib", [*sweep, "hydra/launcher=joblib"])
    yield *row, "", ""
    seconds, row = measure("in turn, on one thread", sweep, OMP_NUM_THREADS="1")
    yield *row, f"{seconds / ours:.2f}x", "1.5x or more, on two cores"
    seconds, row = measure("in turn, on all threads (the default)", sweep)
    yield *row, f"{seconds / ours:.2f}x", "1x or more"


def pruning(data: list[str]) -> Iterator[Row]:
    search = [*data, "search=cnn", "search.trials=30", "score_test=false"]
    ours, row = measure("30 CNN trials, pruned", search)
    yield *row, "", ""
    seconds, row = measure("not pruned", [*search, "search.prune=false"])
    yield *row, f"{seconds / ours:.2f}x", "2x or more"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.launching", description=__doc__)
    parser.add_argument("data", nargs="*", help="such as dataset=tweets; default rotten_tomatoes")
    parser.add_argument("--only", choices=PARTS, help="one part alone")
    arguments = parser.parse_args()
    os.environ.pop("OMP_NUM_THREADS", None)
    print(f"{' '.join(arguments.data) or 'dataset=rotten_tomatoes'}, {os.cpu_count()} cores\n")
    measure("fills the caches", [*arguments.data, "model=mean", "trainer.max_epochs=1"])
    parts = [part for part in (joblib, pruning) if arguments.only in (None, part.__name__)]
    print_markdown(HEADER, (row for part in parts for row in part(arguments.data)))


if __name__ == "__main__":
    main()
