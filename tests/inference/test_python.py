"""`load`, `train` and `compare`, as a notebook calls them."""

import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from reviews import make_reviews, write_csv

import sentiment_lab
from sentiment_lab.errors import UserError

NOTEBOOK = """
import logging, os, sentiment_lab
logging.basicConfig(level=logging.INFO)
mine = logging.getLogger("mine")
def state():
    return os.getcwd(), list(logging.root.handlers), logging.root.level, mine.disabled, mine.level
before = state()
for words in ("model=nbsvm", "model=bow trainer.max_epochs=1", "model=nbsvm"):
    run = sentiment_lab.train(f"{words} dataset.path=reviews.csv")
    sentiment_lab.load(run).predict("great")
    assert state() == before
assert set(sentiment_lab.compare()["model"]) == {"nbsvm", "bow"}
assert state() == before
"""


@pytest.fixture
def model(trained):
    return sentiment_lab.load(trained("model=nbsvm"))


def test_a_string_a_list_or_a_series(model):
    expected = model.predict(["great", "", "123"])
    assert model.predict("great") == expected[:1]
    assert model.predict([]) == []
    assert model.predict(iter(["great", None, 123])) == expected
    for dtype in (object, "str", "string", "category"):
        series = pd.Series(["great", None, "123"], index=[7, 3, 3], dtype=dtype)
        assert model.predict(series) == expected
    with pytest.raises(UserError, match="got a DataFrame"):
        model.predict(series.to_frame("text"))


def test_the_working_directory_and_logging_stay_as_they_were(reviews_csv, tmp_path):
    shutil.copy(reviews_csv, tmp_path)
    ran = subprocess.run([sys.executable, "-c", NOTEBOOK], cwd=tmp_path, capture_output=True)
    assert ran.returncode == 0, ran.stderr.decode()


def test_a_folder_of_runs_stands_for_its_best(cli, reviews_csv, tmp_path):
    run = sentiment_lab.train(["model=nbsvm", f"dataset.path={reviews_csv}"])
    assert run.name in cli("predict", "outputs", "great").err
    write_csv(tmp_path / "other.csv", make_reviews(60, seed=2))
    other = sentiment_lab.train("model=nbsvm dataset.path=other.csv")
    asked = cli("predict", "outputs", "great")
    assert (asked.status, asked.out) == (1, "")
    assert run.name in asked.err
    assert other.name in asked.err


def test_the_model_folder_is_enough(cli, trained, reviews_csv, tmp_path):
    shutil.copytree(trained("model=nbsvm") / "model", tmp_path / "alone")
    assert cli("predict", "alone", "--input", reviews_csv).out.count("\n") == 401


@pytest.mark.parametrize("model", ["nbsvm", "cnn"])
@pytest.mark.parametrize("name", ["manifest", "tokenizer", "vocabulary", "weights"])
def test_a_missing_or_cut_file_is_reported(cli, trained, tmp_path, model, name):
    run = shutil.copytree(trained(f"model={model}"), tmp_path / "run")
    (path,) = run.glob(f"model/{name}.*")
    if name == "weights":
        path.write_bytes(path.read_bytes()[:-4] + b"\0\0\0\x3f")  # another, valid number
        assert "weights.safetensors has changed" in cli("predict", run, "great").err
    path.write_bytes(path.read_bytes()[:-20])
    assert "damaged or incomplete" in cli("predict", run, "great").err
    path.unlink()
    assert "damaged or incomplete" in cli("predict", run, "great").err


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"format": 99}, "Upgrade sentiment_lab"),
        ({"labels": ["a", "b", "c"]}, "damaged"),
        ({"temperature": -1}, "damaged"),
        ({"threshold": "high"}, "damaged"),
        ({"classifier": {"kind": "custom:planted:Classifier", "settings": {}}}, "--allow-code"),
    ],
)
def test_an_edited_manifest_is_reported_and_runs_no_code(cli, trained, tmp_path, edit, message):
    folder = shutil.copytree(trained("model=nbsvm") / "model", tmp_path / "model")
    (folder / "planted.py").write_text("open('ran', 'w')")
    manifest = folder / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | edit))
    assert message in cli("predict", folder, "great").err
    assert not (tmp_path / "ran").exists()
