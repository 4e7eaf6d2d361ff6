"""Fixtures that all tests share: a private cache, a small corpus and the command line."""

import os
import shutil
import signal
from dataclasses import dataclass
from functools import cache

import pytest

os.environ.setdefault("OMP_NUM_THREADS", "1")  # tests run side by side, one to a core
os.environ["HF_HUB_OFFLINE"] = "1"

from encoders import build_encoder
from reviews import make_reviews, mixed_reviews, rated_reviews, write_csv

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
def targets(tmp_path_factory):
    """For each kind of target but plain classes, the overrides that train on a corpus of it."""
    folder = tmp_path_factory.mktemp("targets")
    rated = write_csv(folder / "rated.csv", rated_reviews(500))
    mixed = write_csv(folder / "mixed.csv", mixed_reviews(700))
    return {
        "ratings": (f"dataset.path={rated}", "dataset.ordered=true", "metric=mae"),
        "labels": (f"dataset.path={mixed}", "dataset.label_separator='#'"),
    }


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return build_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def train_anew(tmp_path_factory, reviews_csv, request):
    """Trains on the small corpus, unless the overrides name another.

    A transformer gets the tiny encoder, and "model=ensemble" stands for that command.
    """

    def train(*overrides):
        output = tmp_path_factory.mktemp("outputs")
        words = [f"dataset.path={reviews_csv}", f"output_dir={output}", *overrides]
        if {"model=transformer", "model=probe"} & {*words}:
            words.append(f"model.name={request.getfixturevalue('tiny_encoder')}")
        if "tokenizer=pretrained" in words:
            words.append(f"tokenizer.name={request.getfixturevalue('tiny_encoder')}")
        if "model=transformer" in words:
            words.append("optimizer.lr=0.003")
        if "model=ensemble" not in words:
            return sentiment_lab.train(words)
        linear = [word for word in words if not word.startswith("ratio_ngrams")]
        runs = list(map(sentiment_lab.train, ([*words, "model=cnn"], [*linear, "model=nbsvm"])))
        assert main(["ensemble", *map(str, runs), "--output", str(output / "ensemble")]) == 0
        for run in runs:
            shutil.rmtree(run)  # it must be complete in itself
        return output / "ensemble"

    return train


@pytest.fixture(scope="session")
def trained(train_anew):
    """`trained("model=gru")` is the folder of that run on the small corpus, trained once."""
    return cache(train_anew)


@pytest.fixture(scope="module")
def browser():
    """One Chromium for a file's tests. While it is open, `asyncio.run` cannot be called."""
    from browser import chromium

    with chromium() as opened:
        yield opened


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
