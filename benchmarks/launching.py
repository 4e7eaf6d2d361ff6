"""What a sweep costs beside its fits, joblib against jobs in turn, and a search with pruning."""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.measuring import OURS, print_markdown, run
from sentiment_lab.runs.record import Record, find_runs

HEADER = ("Work", "Seconds", "CPU seconds", "Best validation score", "Ratio of times", "Target")
PARTS = ("overhead", "joblib", "pruning")

Row = tuple[str, ...]


def measure(name: str, words: list[str], **environment: str) -> tuple[float, Row]:
    with tempfile.TemporaryDirectory() as output:
        before = os.times()
        seconds = run(*OURS, "-m", *words, f"output_dir={output}", **environment).seconds
        cpu = sum(os.times()[2:4]) - sum(before[2:4])
        records = map(Record.read, find_runs(Path(output)))
        best = max(each.metrics["val"][each.metric] for each in records if each.metrics)
    return seconds, (name, f"{seconds:.1f}", f"{cpu:.1f}", f"{best:.2%}")


def overhead(data: list[str], core: str) -> Iterator[Row]:
    """The default sweep less its fits, with a cold cache: in a core install, and in this one."""
    reference = median(run(core, "-c", "import pytorch_lightning").seconds for _ in range(5))
    yield "`import pytorch_lightning` in a core install", f"{reference:.1f}", "", "", "", ""
    for install, python in (("a core install", core), ("with all extras", sys.executable)):
        with tempfile.TemporaryDirectory() as output:
            sweep = [python, *OURS[1:], "-m", "model=cnn,gru", *data, f"output_dir={output}"]
            seconds = run(*sweep, SENTIMENT_LAB_CACHE=str(Path(output, "cache"))).seconds
            seconds -= sum(Record.read(each).seconds["fit"] for each in find_runs(Path(output)))
        work, ratio = f"`-m model=cnn,gru` outside `fit`, {install}", seconds / reference
        yield work, f"{seconds:.1f}", "", "", f"{ratio:.2f} of it", "1.3 or less"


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
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="some parts alone")
    parser.add_argument("--core", metavar="PYTHON", help="of an install without extras")
    arguments = parser.parse_args()
    if "overhead" in arguments.only and not arguments.core:
        parser.error("the part 'overhead' needs --core")
    os.environ.pop("OMP_NUM_THREADS", None)
    print(f"{' '.join(arguments.data) or 'dataset=rotten_tomatoes'}, {os.cpu_count()} cores\n")
    measure("fills the caches", [*arguments.data, "model=mean", "trainer.max_epochs=1"])
    parts = {
        "overhead": partial(overhead, core=arguments.core),
        "joblib": joblib,
        "pruning": pruning,
    }
    print_markdown(HEADER, (row for name in arguments.only for row in parts[name](arguments.data)))


if __name__ == "__main__":
    main()
