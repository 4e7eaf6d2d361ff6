"""The benchmarks' side of running a peer."""

import json
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.measuring import PEERS_PYTHON, run
from benchmarks.peers import Rows
from benchmarks.timing import Labelled
from sentiment_lab.data.corpus import Split

_APART = ("model2vec", "setfit", "trainer")  # they need packages that .venv lacks


@dataclass(frozen=True)
class Answer:
    """What a peer answered, and how long it took."""

    labelled: Labelled
    seconds: float  # of the whole process, with one pass over the test texts
    fit_seconds: float  # of training alone, without the imports
    notes: dict[str, float]


def ask(peer: str, train: Split, val: Split, test: Split, **options: object) -> Answer:
    """Train the peer of this name, and let it label the test texts."""
    if peer in _APART and not PEERS_PYTHON.parent.exists():
        sys.exit(f"{peer} needs the peers' environment. Install it: make .venv-peers/.installed")
    job = {"train": _rows(train), "val": _rows(val), "texts": test.texts, "options": options}
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "job.json")).write_text(json.dumps(job), "utf-8")
        python = PEERS_PYTHON if peer in _APART else sys.executable
        done = run(python, "-m", "benchmarks.peers", peer, path)
        found = json.loads(path.with_name("answer.json").read_text("utf-8"))
    seconds = done.seconds - found["repeating_seconds"]
    return Answer(Labelled(**found["labelled"]), seconds, found["fit_seconds"], found["notes"])


def _rows(split: Split) -> Rows:
    if split.targets.ndim == 1:
        return Rows(split.texts, split.targets.tolist())
    return Rows(split.texts, [np.flatnonzero(flags).tolist() for flags in split.targets])
