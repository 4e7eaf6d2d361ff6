import sys
from dataclasses import replace

import pytest
from docs.examples import write_downloads
from docs.reader import Reader

from sentiment_lab.data.builtin import BUILTINS
from sentiment_lab.training.learners import pretrained


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    write_downloads(folder := tmp_path_factory.mktemp("downloads"))
    return folder


@pytest.fixture
def reader(cli, tmp_path, monkeypatch, downloads, tiny_encoder):
    """In a new folder, with a stand-in for each download."""
    monkeypatch.setenv("SENTIMENT_LAB_DATA", str(downloads))
    monkeypatch.setattr("pooch.retrieve", lambda url, *_: pytest.fail(f"No stand-in for {url}"))
    small = replace(BUILTINS["rotten_tomatoes"], locate=lambda: downloads / "rotten_tomatoes.csv")
    monkeypatch.setitem(BUILTINS, "rotten_tomatoes", small)
    for name in (pretrained.ENGLISH, pretrained.LARGE_ENGLISH, pretrained.MULTILINGUAL):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).symlink_to(tiny_encoder)  # a folder goes before the Hub
    monkeypatch.setattr(sys, "path", [*sys.path])
    before = set(sys.modules)
    with Reader(cli) as reader:
        yield reader
    for name in sys.modules.keys() - before:  # another page may have a module of the same name
        if str(tmp_path) in (vars(sys.modules[name]).get("__file__") or ""):
            del sys.modules[name]
