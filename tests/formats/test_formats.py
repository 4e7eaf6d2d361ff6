"""Runs saved in each released format must open whole. Never regenerate these folders."""

import json
from pathlib import Path

import numpy as np
import pytest

import sentiment_lab
from sentiment_lab.registry import _KINDS
from sentiment_lab.runs import record
from sentiment_lab.runs.history import read_history
from sentiment_lab.runs.predictions import read_predictions

HERE = Path(__file__).parent
RUNS = record.find_runs(HERE / "1")


@pytest.mark.parametrize("run", RUNS, ids=lambda run: str(run.relative_to(HERE)))
def test_a_saved_run_opens_and_answers_as_it_did(run):
    expected = json.loads((run / "expected.json").read_text(encoding="utf-8"))
    loaded = sentiment_lab.load(run)
    np.testing.assert_allclose(
        loaded.probabilities(list(expected)), list(expected.values()), atol=1e-4
    )
    test = read_predictions(run, loaded.labels)["test"]
    assert (test.truth == test.predicted).mean() == record.Record.read(run).metrics["test"][
        "accuracy"
    ]
    assert read_history(run)[0]["epoch"] == 1


def test_saved_runs_are_ranked():
    assert len(sentiment_lab.compare(HERE / "1")) == len(RUNS)


def test_there_is_a_saved_run_of_every_kind():
    saved = "".join(p.read_text("utf-8") for p in HERE.glob("*/*/model/*.json"))
    assert [kind for kind in _KINDS if f'"kind": "{kind}"' not in saved] == []
