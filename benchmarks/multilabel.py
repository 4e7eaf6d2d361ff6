"""`model=nbsvm` beside fastText's one-against-all on GoEmotions, each as a whole command.

fastText gets a threshold for each label, chosen on validation, as ours does.
"""

import tempfile
from pathlib import Path

from sklearn.metrics import f1_score

from benchmarks.measuring import OURS, load, print_markdown, run
from benchmarks.peers.client import ask
from sentiment_lab.runs.record import Record, find_runs


def compare(folder: Path) -> list[list[str]]:
    corpus = load("dataset=goemotions")
    words = ["dataset=goemotions", "model=nbsvm", f"output_dir={folder / 'outputs'}"]
    ours = run(*OURS, *words, SENTIMENT_LAB_CACHE=str(folder / "cache"))
    score = Record.read(find_runs(folder / "outputs")[0]).metrics["test"]["macro_f1"]
    splits = corpus.train, corpus.val, corpus.test
    theirs = ask("fasttext_labels", *splits, labels=len(corpus.labels))
    their_score = f1_score(corpus.test.targets, theirs.labelled.answers, average="macro")
    sides = ("`nbsvm`", ours, score), ("fastText", theirs, their_score)
    return [[name, f"{done.seconds:.1f}", f"{100 * f1:.1f}"] for name, done, f1 in sides]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_markdown(["Method", "Seconds", "Test macro F1"], compare(Path(scratch)))
