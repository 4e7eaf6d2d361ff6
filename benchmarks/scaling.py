"""Time and memory of whole commands on many short reviews, and on ten times as many."""

import argparse
import csv
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import OURS, print_markdown, run
from sentiment_lab.data.dataset import Dataset


def write_reviews(path: Path, rows: int) -> None:
    """Distinct reviews: the start of one real sentence, the end of another, and a rare name."""
    train, chance = Dataset("rotten_tomatoes").load().train, random.Random(0)
    by_label = [[], []]
    for text, label in zip(train.texts, train.targets, strict=True):
        by_label[label].append(text.split())
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label"])
        for row in range(rows):
            first, second = chance.choices(by_label[row % 2], k=2)
            name = f"name{int(chance.paretovariate(0.15)) % 10**7}"  # the vocabulary keeps growing
            writer.writerow([" ".join([*first[:8], name, *second[-7:]]), row % 2])


def measure(rows: int, models: list[str], scratch: Path) -> Iterator[list[str]]:
    files = [scratch / "small.csv", scratch / "large.csv"]
    write_reviews(files[0], rows)
    write_reviews(files[1], 10 * rows)
    for model in models:
        words = [f"model={model}", f"output_dir={scratch}"]
        words += ["trainer.max_epochs=1"] * (model != "nbsvm")
        small, large = (
            run(*OURS, f"dataset.path={file}", *words, SENTIMENT_LAB_CACHE=str(scratch / model))
            for file in files
        )
        yield [
            model,
            *(f"{each.seconds:.0f} s, {each.peak_gb:.1f} GB" for each in (small, large)),
            f"{large.seconds / small.seconds:.1f}",
            f"{large.peak_gb / small.peak_gb:.1f}",
        ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.scaling", description=__doc__)
    parser.add_argument("--size", type=int, default=100_000, help="rows of the smaller file")
    parser.add_argument("--models", nargs="+", default=["nbsvm", "cnn"])
    arguments = parser.parse_args()
    sizes = [f"{rows:,} rows" for rows in (arguments.size, 10 * arguments.size)]
    with tempfile.TemporaryDirectory() as folder:
        results = measure(arguments.size, arguments.models, Path(folder))
        print_markdown(["Model", *sizes, "Time grows", "Memory grows"], results)
