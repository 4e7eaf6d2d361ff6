"""A student CNN beside its teacher, the default CNN, and model2vec from the same encoder.

make bench ARGS='--only students'
python -m benchmarks.students --only teacher student cnn     # without the peers' environment

Speed is in texts per second of CPU time, from text to probabilities.
"""

import argparse
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import torch

import sentiment_lab
from benchmarks.measuring import OURS, load, print_markdown, run
from benchmarks.peers import ENCODER
from benchmarks.peers.client import ask
from benchmarks.timing import time_labelling
from sentiment_lab.experiment.labelled_run import LabelledRun

CASES = {"rotten_tomatoes": None, "tweets": 300}  # how many training rows keep their labels
METHODS = ("teacher", "student", "cnn", "model2vec")


@dataclass
class Case:
    """One split of a corpus. Every method gets the same labels, and is scored on the same rows."""

    name: str
    seed: int
    folder: Path
    arguments: argparse.Namespace

    def __post_init__(self) -> None:
        self.data = [f"dataset={self.name}", f"dataset.split_seed={self.seed}"]
        corpus = load(*self.data)
        self.labels, self.scored = np.array(corpus.labels), getattr(corpus, self.arguments.split)
        self.train, self.val = corpus.train, corpus.val
        if kept := CASES[self.name]:  # one file, with a few labels and no validation set
            rows = np.random.default_rng(self.seed).permutation(len(corpus.train))[:kept]
            self.train, self.val = corpus.train.take(rows), corpus.val.none()
            frame = pd.DataFrame({"text": corpus.train.texts, "label": ""})
            frame.loc[rows, "label"] = self.labels[self.train.targets]
            self.folder.mkdir(parents=True, exist_ok=True)
            frame.to_csv(self.folder / "few.csv", index=False)
            self.data = [f"dataset.path={self.folder / 'few.csv'}", "metric=accuracy"]

    @cached_property
    def _teacher(self) -> Path:
        return self._trained("teacher", *self.data, "model=probe", f"model.name={ENCODER}")

    def teacher(self) -> tuple[float, float, float | None]:
        model = sentiment_lab.load(self._teacher, device="cpu")
        cached = LabelledRun.of(model).cached_model()
        return self._accuracy(cached), self._speed(model), None

    def student(self) -> tuple[float, float, float | None]:
        return self._measured(self._trained("student", f"teacher={self._teacher}"))

    def cnn(self) -> tuple[float, float, float | None]:
        return self._measured(self._trained("cnn", *self.data))

    def model2vec(self) -> tuple[float, float, float | None]:
        table = str(self.folder.parent / "model2vec")
        found = ask("model2vec", self.train, self.val, self.scored, table=table).labelled
        right = found.answers == self.scored.targets
        return right.mean(), len(right) / found.cpu_seconds, None

    def _trained(self, name: str, *words: str) -> Path:
        if not (folder := self.folder / name).exists():
            sentiment_lab.train([*words, "score_test=false", f"hydra.run.dir={folder}"])
        return folder

    def _measured(self, folder: Path) -> tuple[float, float, float | None]:
        model = sentiment_lab.load(folder)
        with tempfile.TemporaryDirectory() as export:
            run(*OURS, "export", folder, "--output", export, "--compact")
            size = sum(path.stat().st_size for path in Path(export).rglob("*") if path.is_file())
        return self._accuracy(model), self._speed(model), size / 1e6

    def _accuracy(self, model) -> float:
        answers = [each["label"] for each in model.predict(self.scored.texts)]
        return (answers == self.labels[self.scored.targets]).mean()

    def _speed(self, model) -> float:
        """On one thread, since others would spend CPU time in waiting for each other."""
        threads, texts = torch.get_num_threads(), self.scored.texts[:512]
        torch.set_num_threads(1)
        seconds = time_labelling(model.probabilities, texts).cpu_seconds
        torch.set_num_threads(threads)
        return len(texts) / seconds


def rows(folder: Path, arguments: argparse.Namespace):
    for name in arguments.corpora:
        cases = [Case(name, seed, folder / f"{name}_{seed}", arguments) for seed in arguments.seeds]
        for method in arguments.only:
            scores, speeds, sizes = zip(*(getattr(case, method)() for case in cases), strict=True)
            yield [
                name,
                CASES[name] or "All",
                method,
                f"{100 * np.mean(scores):.1f}",
                ", ".join(f"{100 * score:.1f}" for score in scores),
                f"{np.mean(speeds):,.0f}",
                f"{max(sizes):.1f}" if sizes[0] else "",
            ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--corpora", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3], help="of the splits")
    parser.add_argument("--split", choices=["val", "test"], default="test", help="to score on")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the runs, and reuse them")
    given = parser.parse_args()
    header = ["Corpus", "Labels", "Model", "Accuracy", "By split", "Texts/s", "Compact, MB"]
    with tempfile.TemporaryDirectory() as scratch:
        print_markdown(header, rows((given.keep or Path(scratch)).absolute(), given))
