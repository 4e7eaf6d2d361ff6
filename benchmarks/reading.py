"""Reading, splitting and auditing large data, against pandas reading the same file.

    python -m benchmarks.reading [--rows 1000000] [--files 340000] [--growth]

Each measurement runs in a fresh process, after its imports, and the best of three counts.
"""

import argparse
import csv
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np


def reviews(count: int) -> Iterator[tuple[str, str]]:
    """Made-up reviews of 5 to 40 words, with commas, and now and then quotes or a line break."""
    random = np.random.default_rng(0)
    letters = list("etaoinshrdlucmfw")
    words = ["".join(random.choice(letters, random.integers(2, 9))) for _ in range(20_000)]
    words[3:8] = ["well,", "The", "though.", "it's", "not!"]
    words[400:403] = ['"so"', "café", "end.\nThen"]
    weights = np.cumsum(1 / np.arange(1, len(words) + 1))
    for start in range(0, count, 10_000):
        drawn = np.searchsorted(weights / weights[-1], random.random((10_000, 40))).tolist()
        for row, length in zip(
            drawn[: count - start], random.integers(5, 41, 10_000), strict=False
        ):
            text = " ".join([words[word] for word in row[:length]])
            yield text, ("negative", "positive")[row[0] % 2]


def write_csv(path: Path, count: int) -> Path:
    """A table of that many made-up reviews."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["text", "label"])
        writer.writerows(reviews(count))
    return path


def write_folder(folder: Path, count: int) -> Path:
    """That many made-up reviews, a file each, in a folder for each class."""
    for label in ("negative", "positive"):
        (folder / label).mkdir(parents=True)
    for number, (text, label) in enumerate(reviews(count)):
        (folder / label / f"{number}.txt").write_text(text, encoding="utf-8")
    return folder


def measure_here(task: str, path: Path) -> dict[str, float]:
    """The seconds that a task takes in this process, and its peak memory."""
    import pandas as pd

    from sentiment_lab.analysis.audit.findings import audit
    from sentiment_lab.data.dataset import Dataset
    from sentiment_lab.data.readers.tables import read_table

    start = time.perf_counter()
    if task == "pandas":
        pd.read_csv(path)
    elif task == "pandas strings":
        [column.tolist() for _, column in pd.read_csv(path).items()]
    elif task == "read":
        list(read_table(path))
    elif task == "read strings":
        [(batch.strings("text"), batch.strings("label")) for batch in read_table(path)]
    else:
        corpus = Dataset(path=str(path)).load()
    seconds = {task: time.perf_counter() - start}
    if task == "load":
        audit(corpus)
        seconds["audit"] = time.perf_counter() - start - seconds["load"]
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return {**seconds, "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit}


def measure(task: str, path: Path) -> dict[str, float]:
    """The best of three fresh processes."""
    command = [sys.executable, __file__, "--measure", task, str(path)]
    tries = [json.loads(subprocess.check_output(command)) for _ in range(3)]
    return {key: min(one[key] for one in tries) for key in tries[0]}


def describe(load: dict[str, float]) -> str:
    """A measurement of loading, in words."""
    return f"load {load['load']:.2f} s, audit {load['audit']:.2f} s, {load['megabytes']:,.0f} MB"


def against_pandas(table: Path, rows: int) -> None:
    """Print our times for one table beside those of pandas."""
    print(f"CSV of {rows:,} rows, {table.stat().st_size / 2**20:.0f} MB (target: 2x pandas)")
    for title, kind in [("to columns", ""), ("to Python strings", " strings")]:
        theirs, ours = (measure(task + kind, table)[task + kind] for task in ("pandas", "read"))
        print(f"  {title}: {ours:.2f} s, pandas {theirs:.2f} s, {ours / theirs:.2f}x")
    print(f"  to checked splits: {describe(measure('load', table))} (target: audit in 60 s)")


def main() -> None:
    """Write the data that the arguments ask for, and measure."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--files", type=int, default=0, help="also a folder of that many files")
    parser.add_argument("--growth", action="store_true", help="340,000 rows against ten times that")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        print(json.dumps(measure_here(arguments.measure[0], Path(arguments.measure[1]))))
        return
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch) / "reviews.csv"
        if arguments.rows:
            against_pandas(write_csv(table, arguments.rows), arguments.rows)
        if arguments.files:
            folder = write_folder(Path(scratch) / "reviews", arguments.files)
            print(f"Folder of {arguments.files:,} files: {describe(measure('load', folder))}")
        if arguments.growth:
            small, large = (measure("load", write_csv(table, n)) for n in (340_000, 3_400_000))
            slower = (large["load"] + large["audit"]) / (small["load"] + small["audit"])
            print(f"340,000 rows: {describe(small)}\n3,400,000 rows: {describe(large)}")
            print(
                f"  {slower:.1f}x the time, {large['megabytes'] / small['megabytes']:.1f}x memory"
            )


if __name__ == "__main__":
    main()
