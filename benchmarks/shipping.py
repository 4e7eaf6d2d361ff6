"""Exports beside their runs: accuracy, size and speed, `pipeline`, Node, and what they need.

    python -m benchmarks.shipping [RUN...] [--only choices pipeline node runtime]

Without a RUN, it trains four models on the default corpus. It labels each run's test texts, and
speeds are by the processor time of one thread. `node` and `runtime` install packages.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import torch

import sentiment_lab
from benchmarks.measuring import load, print_markdown
from sentiment_lab.inference.export.compact import export_compact
from sentiment_lab.inference.export.folder import export
from sentiment_lab.models.transformer import TransformerClassifier
from sentiment_lab.runs.predictions import read_predictions, read_texts
from sentiment_lab.runs.record import Record
from sentiment_lab.tasks.held_out import HeldOut

MODELS = ("nbsvm", "cnn", "probe", "transformer")
SAMPLE = 320  # texts for timing a transformer
Rows = Iterator[list[str]]


@dataclass
class Shipped:
    run: Path
    scratch: Path

    def __post_init__(self) -> None:
        self.record, self.model = Record.read(self.run), sentiment_lab.load(self.run, device="cpu")
        if "test" not in self.record.metrics:
            sys.exit(f"{self.run} has no test score. Train it with score_test=true.")
        self.texts = read_texts(self.run, self.record.fingerprints["test"])["text"].to_pylist()
        self.name = f"{self.record.dataset}, {self.record.model}"
        self.is_transformer = isinstance(self.model.classifier, TransformerClassifier)

    @cached_property
    def plain(self) -> Path:
        export(self.model, self.scratch / "plain")
        return self.scratch / "plain"

    @cached_property
    def compact(self) -> Path:
        export_compact(self.model, self.scratch / "compact", lambda comparison: None)
        return self.scratch / "compact"


def choices(runs: list[Shipped]) -> Rows:
    yield ["run", "accuracy", "compact", "export, MB", "compact", "texts a second", "compact"]
    for each in runs:
        stored = read_predictions(each.run, each.model.labels)["test"]
        plain, compact = map(sentiment_lab.load, (each.plain, each.compact))
        answers = compact.task.answer(HeldOut.of(stored), compact.logits(each.texts))
        texts = each.texts[:SAMPLE] if each.is_transformer else each.texts
        times = least_seconds(partial(plain.predict, texts), partial(compact.predict, texts))
        yield [
            each.name,
            *(f"{100 * found.right.mean():.1f}" for found in (stored, answers)),
            *(f"{megabytes(folder):.1f}" for folder in (each.plain, each.compact)),
            *(f"{len(texts) / seconds:,.0f}" for seconds in times),
        ]


def pipeline(runs: list[Shipped]) -> Rows:
    """It gets the same encoder, prefix and length, under a head of the same size."""
    import transformers

    transformers.logging.set_verbosity_error()
    yield ["run", "`pipeline`, batches of 32", "compact export", "ratio"]
    for each in filter(lambda each: each.is_transformer, runs):
        own, texts = each.model.classifier, each.texts[:SAMPLE]
        theirs = transformers.pipeline("text-classification", str(each.model.folder), device="cpu")
        options = {"batch_size": 32, "truncation": True, "max_length": own.max_length}
        slow, fast = least_seconds(
            partial(theirs, [own.prefix + text for text in texts], **options),
            partial(sentiment_lab.load(each.compact).predict, texts),
        )
        speeds = (f"{len(texts) / seconds:.0f} texts a second" for seconds in (slow, fast))
        yield [each.name, *speeds, f"{slow / fast:.1f}x"]


def node(runs: list[Shipped]) -> Rows:
    yield ["run", "labels that Node shares with Python", "largest gap in a probability"]
    tweets = [" ".join(text.splitlines()) for text in load("dataset=tweets").train.texts[:2_000]]
    for each in filter(lambda each: (each.plain / "example.mjs").exists(), runs):
        subprocess.check_output(["npm", "install", "--ignore-scripts"], cwd=each.plain)
        printed = subprocess.check_output(
            ["node", each.plain / "example.mjs"], input="\n".join(tweets).encode()
        )
        pairs = list(
            zip(map(json.loads, printed.splitlines()), each.model.predict(tweets), strict=True)
        )
        same = sum(one["label"] == other["label"] for one, other in pairs)
        gap = max(
            abs(one["probabilities"][label] - probability)
            for one, other in pairs
            for label, probability in other["probabilities"].items()
        )
        yield [each.name, f"{same:,} of {len(tweets):,}", f"{gap:.0e}"]


def runtime(runs: list[Shipped]) -> Rows:
    yield ["run", "packages that its export needs, MB"]
    for each in runs:
        install = [sys.executable, "-m", "pip", "install", "--target", each.scratch / "packages"]
        subprocess.check_output([*install, "-r", each.plain / "requirements.txt"])
        yield [each.name, f"{megabytes(each.scratch / 'packages'):.0f}"]


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def least_seconds(*works: Callable[[], object], repeats: int = 3) -> list[float]:
    """Of processor time, with that of child processes. The works take turns."""

    def clock() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    least = [float("inf")] * len(works)
    for position, work in list(enumerate(works)) * repeats:
        started = clock()
        work()
        least[position] = min(least[position], clock() - started)
    return least


def main() -> None:
    parts = {part.__name__: part for part in (choices, pipeline, node, runtime)}
    parser = argparse.ArgumentParser("python -m benchmarks.shipping", description=__doc__)
    parser.add_argument("runs", nargs="*", type=Path, metavar="RUN", help="a run's folder")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="some parts alone")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folders = arguments.runs or [
            sentiment_lab.train([f"model={name}", f"output_dir={scratch}"]) for name in MODELS
        ]
        os.environ["OMP_NUM_THREADS"] = "1"
        torch.set_num_threads(1)
        runs = [Shipped(run, Path(scratch, str(at))) for at, run in enumerate(folders)]
        for name in arguments.only:
            print()
            rows = parts[name](runs)
            print_markdown(next(rows), rows)


if __name__ == "__main__":
    main()
