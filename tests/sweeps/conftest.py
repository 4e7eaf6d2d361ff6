import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


class Sweep:
    """The folder of the one sweep under `outputs`."""

    def __init__(self, outputs):
        (plan,) = outputs.glob("*/plan.json")
        self.folder = plan.parent

    @property
    def records(self):
        paths = sorted(self.folder.rglob("run.json"))
        return {path.parent.name: json.loads(path.read_text()) for path in paths}

    @property
    def statuses(self):
        return [record["status"] for record in self.records.values()]

    @property
    def results(self):
        return [(r["status"], r["metrics"]) for r in self.records.values()]

    def stamps(self, pattern):
        """Changes if a file of the matching runs is written."""
        return {path: path.stat().st_mtime_ns for path in self.folder.glob(f"{pattern}/**/*")}


@pytest.fixture
def sweep(tmp_path):
    return lambda outputs="outputs": Sweep(tmp_path / outputs)


@pytest.fixture
def data(reviews_csv):
    return f"dataset.path={reviews_csv}"


@pytest.fixture
def own_code():
    return f"--config-dir={Path(__file__).parent / 'code'}"


@pytest.fixture
def network(data, own_code):
    """A small network with dropout, which obeys the variable FAULT."""
    return [
        own_code,
        data,
        "model=mean",
        "embedding.dim=8",
        "batch_size=128",
        "trainer.accelerator=cpu",
        "trainer.max_epochs=4",
        "trainer.callbacks=[{_target_:faults.Fault}]",
    ]


@pytest.fixture
def process(tmp_path):
    """Runs the command line as a process of its own."""

    def run(*words, within=(), **variables):
        command = [*within, sys.executable, "-m", "sentiment_lab", *map(str, words)]
        # Files, since a pipe stays open for as long as any worker lives.
        out, err = tmp_path / "stdout", tmp_path / "stderr"
        with out.open("w") as stdout, err.open("w") as stderr:
            environment = os.environ | variables
            done = subprocess.run(
                command, cwd=tmp_path, env=environment, stdout=stdout, stderr=stderr, timeout=600
            )
        done.stdout, done.stderr = out.read_text(), err.read_text()
        return done

    return run
