"""Accuracy, training time and labelling speed of our models and the peers, on one corpus.

make bench ARGS='--only overview'
python -m benchmarks.overview --only cnn setfit     # measures these again, and keeps the other rows
python -m benchmarks.overview dataset=tweets dataset.limit=1000
python -m benchmarks.overview --device cuda --only probe transformer trainer

Training time is that of a whole process that starts with a cold cache, trains, and labels the test
texts. Labelling speed is in raw test texts a second, in a warm process, on every core.

The figures go to overview.csv as they are measured, and the plot to overview.svg: in docs/images,
or in outputs if you choose the data or the device.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from transformers import AutoModel

import sentiment_lab
from benchmarks.measuring import OURS, PEERS_PYTHON, load, print_markdown, run
from benchmarks.peers import ENCODER
from benchmarks.peers.client import ask
from benchmarks.timing import Labelled, time_labelling
from sentiment_lab.models.fast.onednn import cpu_has_bfloat16
from sentiment_lab.runs.record import Record
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.scoring.statistics import estimate

# The default split of rotten_tomatoes flatters the CNN. This hard one was fixed beforehand.
SPLIT = "dataset.split_seed=1"
SETFIT_STEPS = 75  # about two minutes on two cores; all pairs of these rows would take days
Row = dict[str, str]


@dataclass(frozen=True)
class Measured:
    labelled: Labelled
    seconds: float | None  # of training; None for the export of a model that has its own row
    notes: dict[str, float] = field(default_factory=dict)


@dataclass
class Overview:
    """Every method gets the same training and validation rows, and labels the same test texts."""

    data: list[str]
    folder: Path
    device: str

    def __post_init__(self) -> None:
        self.corpus = load(*self.data)

    def ours(self, model: str) -> Measured:
        return self._trained(model, *self.data, f"model={model}")

    @cached_property
    def probe(self) -> Measured:
        return self._trained("probe", *self.data, "model=probe", f"model.name={ENCODER}")

    @cached_property
    def transformer(self) -> Measured:
        words = "model=transformer", f"model.name={ENCODER}"
        return self._trained("transformer", *self.data, *words)

    def student(self) -> Measured:
        """Its time includes its teacher's, whose cache it takes over."""
        taught = self.probe.seconds
        student = self._trained("student", f"teacher={self.folder / 'probe'}", cache="probe")
        return Measured(student.labelled, taught + student.seconds)

    def compact(self) -> Measured:
        self.transformer  # noqa: B018
        export = self.folder / "compact"
        done = run(*OURS, "export", self.folder / "transformer", "--output", export, "--compact")
        return Measured(self._labelled(export), None, {"seconds to export": round(done.seconds)})

    def trainer(self) -> Measured:
        bfloat16 = self.device == "cuda" or cpu_has_bfloat16()
        return self.peer("trainer", device=self.device, bfloat16=bfloat16)

    def peer(self, name: str, **options: object) -> Measured:
        answer = ask(name, self.corpus.train, self.corpus.val, self.corpus.test, **options)
        return Measured(answer.labelled, answer.seconds, answer.notes)

    def row(self, method: str) -> Row:
        """The line of overview.csv for one of `METHODS`."""
        side, name, measure = METHODS[method]
        found, test = measure(self), self.corpus.test
        answers = np.array(found.labelled.answers)
        sure = np.eye(len(self.corpus.labels))[answers]
        score = estimate(
            "accuracy", [Predictions(np.arange(len(test)), test.targets, answers, sure)]
        )
        low, high = score.interval
        trained_on = found.notes.get("epochs", 0) * len(self.corpus.train)
        return {
            "method": name,
            "side": side,
            "accuracy": f"{100 * score.mean:.1f}",
            "low": f"{100 * low:.1f}",
            "high": f"{100 * high:.1f}",
            "training_seconds": f"{found.seconds:.1f}" if found.seconds else "",
            "rows_per_second": f"{trained_on / found.seconds:.0f}" if trained_on else "",
            "texts_per_second": f"{len(test) / found.labelled.seconds:.0f}",
            "notes": "; ".join(f"{key}: {value}" for key, value in found.notes.items()),
            "corpus": self.corpus.name,
            "train_rows": str(len(self.corpus.train)),
            "test_rows": str(len(test)),
            "cores": str(os.cpu_count()),
        }

    def _trained(self, name: str, *words: str, cache: str = "") -> Measured:
        folder, caches = self.folder / name, self.folder / "caches"
        command = *OURS, *words, f"hydra.run.dir={folder}"
        done = run(*command, SENTIMENT_LAB_CACHE=str(caches / (cache or name)))
        epochs = Record.read(folder).training.get("epochs")
        return Measured(self._labelled(folder), done.seconds, {"epochs": epochs} if epochs else {})

    def _labelled(self, folder: Path) -> Labelled:
        found = time_labelling(sentiment_lab.load(folder).predict, self.corpus.test.texts)
        classes = [self.corpus.labels.index(each["label"]) for each in found.answers]
        return replace(found, answers=classes)


# Whose each method is, its name in the plot, and how it is measured.
METHODS: dict[str, tuple[str, str, Callable[[Overview], Measured]]] = {
    "nbsvm": ("ours", "nbsvm", lambda on: on.ours("nbsvm")),
    "cnn": ("ours", "cnn", lambda on: on.ours("cnn")),
    "gru": ("ours", "gru", lambda on: on.ours("gru")),
    "probe": ("ours", "probe", lambda on: on.probe),
    "student": ("ours", "student cnn", Overview.student),
    "transformer": ("ours", "transformer", lambda on: on.transformer),
    "compact": ("ours", "compact transformer", Overview.compact),
    "fasttext": ("peer", "fastText", lambda on: on.peer("fasttext")),
    "tfidf": ("peer", "TF-IDF", lambda on: on.peer("tfidf")),
    "plain": ("peer", "plain PyTorch CNN", lambda on: on.peer("plain")),
    "model2vec": ("peer", "model2vec", lambda on: on.peer("model2vec", table=f"{on.folder}/table")),
    "setfit": ("peer", "SetFit", lambda on: on.peer("setfit", steps=SETFIT_STEPS)),
    "trainer": ("peer", "Hugging Face", Overview.trainer),
}
_SETTING = ("corpus", "train_rows", "test_rows", "cores")
_SHOWN = {
    "method": "Method",
    "accuracy": "Test accuracy",
    "training_seconds": "Training, seconds",
    "rows_per_second": "Training, rows a second",
    "texts_per_second": "Labelling, texts a second",
    "notes": "Notes",
}


def measured(overview: Overview, methods: list[str], table: Path, failed: list) -> Iterator[Row]:
    """Save each row in `table`, beside others on the same data. A failure loses only its row."""
    rows = {}
    if table.exists():
        rows = {row["method"]: row for row in csv.DictReader(table.read_text("utf-8").splitlines())}
    for method in methods:
        try:
            row = overview.row(method)
        except (Exception, SystemExit):
            traceback.print_exc()
            failed.append(method)
            continue
        rows = {
            name: old for name, old in rows.items() if all(old[key] == row[key] for key in _SETTING)
        } | {row["method"]: row}
        with table.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, row, lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows.values())
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.overview",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("data", nargs="*", help="such as dataset=tweets; default rotten_tomatoes")
    parser.add_argument("--only", nargs="+", choices=METHODS, help="some methods alone")
    parser.add_argument("--device", default="cpu", choices=("cpu", "cuda"), help="of the encoders")
    arguments = parser.parse_args()
    usual = not arguments.data and arguments.device == "cpu"
    table = Path("docs/images" if usual else "outputs", "overview.csv")
    if not arguments.only:
        table.unlink(missing_ok=True)
    if arguments.device == "cpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    AutoModel.from_pretrained(ENCODER)  # so that no method's time includes the download
    failed: list[str] = []
    with tempfile.TemporaryDirectory() as scratch:
        overview = Overview([SPLIT, *arguments.data], Path(scratch), arguments.device)
        rows = measured(overview, arguments.only or list(METHODS), table, failed)
        print_markdown(list(_SHOWN.values()), ([row[key] for key in _SHOWN] for row in rows))
    if failed:
        sys.exit(f"Some methods failed. To add their rows, repeat with --only {' '.join(failed)}")
    subprocess.run([PEERS_PYTHON, "-m", "benchmarks.plot", table], check=True)


if __name__ == "__main__":
    main()
