"""`model=nbsvm` beside fastText's one-against-all on GoEmotions, each as a whole command.

fastText gets a threshold for each label, chosen on validation, as ours does.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measuring import OURS, load, print_markdown, run
from sentiment_lab.runs.record import Record, find_runs


def compare(folder: Path) -> list[list[str]]:
    corpus = load("dataset=goemotions")
    rows = {
        name: (split.texts, [np.flatnonzero(flags).tolist() for flags in split.targets])
        for name, split in (("train", corpus.train), ("val", corpus.val), ("test", corpus.test))
    }
    (folder / "rows.json").write_text(json.dumps(rows), "utf-8")
    words = ["dataset=goemotions", "model=nbsvm", f"output_dir={folder / 'outputs'}"]
    ours = run(*OURS, *words, SENTIMENT_LAB_CACHE=str(folder / "cache"))
    score = Record.read(find_runs(folder / "outputs")[0]).metrics["test"]["macro_f1"]
    theirs = run(sys.executable, "-m", "benchmarks.fasttext_labels", folder / "rows.json")
    sides = ("`nbsvm`", ours, score), ("fastText", theirs, float(theirs.output))
    return [[name, f"{done.seconds:.1f}", f"{100 * f1:.1f}"] for name, done, f1 in sides]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_markdown(["Method", "Seconds", "Test macro F1"], compare(Path(scratch)))
