"""Two sweeps of format 1, interrupted in their third job, with their data. Never regenerate them.

One is of a plain file. The other's file holds retweets, so its split cannot be drawn again.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import sentiment_lab
from sentiment_lab.migrations import FORMAT
from sentiment_lab.runs.record import Record


@pytest.fixture
def old(tmp_path):
    """The sweeps, as if they had been run in the working directory."""
    shutil.copytree(Path(__file__).parent / "interrupted_in_1", tmp_path, dirs_exist_ok=True)
    for path in [
        *tmp_path.rglob("*.yaml"),
        *tmp_path.rglob("run.json"),
        *tmp_path.rglob("plan.json"),
    ]:
        path.write_text(path.read_text().replace("/tmp/example", tmp_path.as_posix()))
    return tmp_path / "outputs"


def test_an_interrupted_sweep_goes_on_from_its_checkpoint(cli, old):
    done = cli("resume", old / "plain")
    assert done.status == 0
    assert done.err.partition("\nepoch")[2].split()[0] == "3"
    assert len(sentiment_lab.compare(old / "plain")) == 3


@pytest.mark.parametrize(("metric", "weights"), [("accuracy", None), ("macro_f1", "none")])
def test_jobs_go_on_as_planned_and_share_a_row_with_their_like(cli, old, metric, weights):
    sweep = old / "plain"
    for path in [*sweep.rglob("run.json"), sweep / "plan.json"]:
        path.write_text(path.read_text().replace('"metric": "accuracy"', f'"metric": "{metric}"'))
    begun = Record.read(sweep / "2_nbsvm")
    assert (begun.format, begun.metric) == (1, metric)
    (sweep / "2_nbsvm").rename(old / "earlier")
    assert cli("resume", sweep).status == 0
    settings = Record.read(sweep / "2_nbsvm").settings
    assert (settings["tokenizer.fold_case"], settings["class_weights"]) == (False, weights)
    assert len(sentiment_lab.compare([sweep / "2_nbsvm", old / "earlier"])) == 1


def test_a_split_that_cannot_be_drawn_again_is_refused_with_that_cause(cli, old):
    done = cli("resume", old / "retweets")
    assert done.status == 1
    assert "earlier version" in done.err and "has changed" not in done.err


def test_changed_data_is_still_called_that(cli, old, tmp_path):
    path = tmp_path / "plain.csv"
    path.write_text(path.read_text().replace("great", "grand"))
    assert "has changed" in cli("resume", old / "plain").err


def test_such_runs_still_list_report_predict_and_combine(cli, old):
    sweep = old / "retweets"
    assert cli("ensemble", sweep, "--output", sweep / "both").status == 0
    assert Record.read(sweep / "both").fingerprints == Record.read(sweep / "2_nbsvm").fingerprints
    assert "test" in Record.read(sweep / "both").metrics
    board = sentiment_lab.compare(sweep)
    assert (len(board), board["block"].nunique()) == (3, 1)
    assert cli("report", sweep).status == 0
    assert "positive" in cli("predict", sweep, "great lovely").out


@pytest.mark.parametrize(("name", "seen"), [("plain", range(96, 97)), ("retweets", range(97, 120))])
def test_evaluate_finds_what_they_trained_on_in_their_data(cli, old, tmp_path, name, seen):
    shutil.copy(tmp_path / f"{name}.csv", tmp_path / "copy.csv")
    words = ["evaluate", old / name / "2_nbsvm", "--input", "copy.csv", "--format", "json"]
    assert json.loads(cli(*words).out)["rows_seen"] in seen
    (tmp_path / f"{name}.csv").unlink()
    gone = cli(*words)
    assert json.loads(gone.out)["rows_seen"] is None
    assert "Cannot check" in gone.err


def test_an_old_model_answers_a_blank_text_as_it_did(old):
    model = sentiment_lab.load(old / "plain" / "2_nbsvm")
    raw = model.classifier.outputs([""]).logits / model.calibration.temperature
    np.testing.assert_allclose(model.logits([""]), raw, rtol=1e-6)


def test_a_record_may_lack_newer_fields_but_not_have_a_newer_format(cli, trained, tmp_path):
    run = shutil.copytree(trained("model=nbsvm"), tmp_path / "run")
    record, plan = (json.loads((run / name).read_text()) for name in ("run.json", "plan.json"))
    assert record["format"] == plan["format"] == FORMAT
    del record["tags"], record["device"]
    (run / "run.json").write_text(json.dumps(record))
    assert Record.read(run).tags == []
    (run / "plan.json").write_text(json.dumps(plan | {"format": FORMAT + 1}))
    assert "Upgrade sentiment_lab" in cli("resume", run).err
