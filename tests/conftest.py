"""Fixtures that all tests share: a private cache, a small corpus and the command line."""

import os
import signal
from dataclasses import dataclass

import pytest

os.environ.setdefault("OMP_NUM_THREADS", "1")  # tests run side by side, one to a core

from reviews import make_reviews, write_csv

import sentiment_lab
from sentiment_lab.cli.main import main

# A shell ignores Ctrl-C in background jobs, and the tests of interruption need it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SENTIMENT_LAB_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("SENTIMENT_LAB_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def reviews_csv(tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("corpus") / "reviews.csv", make_reviews(400))


@pytest.fixture(scope="session")
def trained(tmp_path_factory, reviews_csv):
    """`trained("model=gru")` is the folder of that run on the small corpus, trained once."""
    output, runs = tmp_path_factory.mktemp("outputs"), {}

    def train(*overrides):
        if overrides not in runs:
            words = [f"dataset.path={reviews_csv}", f"output_dir={output}", *overrides]
            runs[overrides] = sentiment_lab.train(words)
        return runs[overrides]

    return train


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        capsys.readouterr()
        return Outcome(main([str(word) for word in words]), *capsys.readouterr())

    return run
