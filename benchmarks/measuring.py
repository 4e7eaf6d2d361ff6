"""Timing commands and calls, and printing the comparisons."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from sentiment_lab.config.resolved import build
from sentiment_lab.data.corpus import Corpus
from sentiment_lab.experiment.plan import make_plan

OURS = (sys.executable, "-m", "sentiment_lab")
IMPORT_TORCH = (sys.executable, "-c", "import torch")
# Of the two other environments that `make bench` installs.
CORE_PYTHON, PEERS_PYTHON = (
    Path(name, "Scripts" if os.name == "nt" else "bin", "python")
    for name in (".venv-core", ".venv-peers")
)
# A process starts with its parent's peak memory, so a small parent stands in between.
_WATCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print("", time.perf_counter() - started, peak, file=sys.stderr)
sys.exit(status)
"""


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_gb: float
    output: str


def run(*command: object, **environment: str) -> Finished:
    watched = [sys.executable, "-c", _WATCHER, *map(str, command)]
    done = subprocess.run(watched, capture_output=True, text=True, env=os.environ | environment)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    seconds, peak = map(float, done.stderr.split()[-2:])
    return Finished(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9, done.stdout)


def load(*overrides: str) -> Corpus:
    """The rows and splits that a run with these overrides gets."""
    return build(make_plan([*overrides, "model=nbsvm"], False).jobs[0].config["dataset"]).load()


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def print_markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Rows appear as they are measured."""
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
