import json

import numpy as np
import pytest
from reviews import make_reviews, write_csv

import sentiment_lab
from sentiment_lab.data.dataset import Dataset
from sentiment_lab.inference.model import Model
from sentiment_lab.models.classifier import Outputs
from sentiment_lab.runs.predictions import read_predictions
from sentiment_lab.runs.record import Record, find_runs
from sentiment_lab.tasks.classification import Classification
from sentiment_lab.tasks.held_out import HeldOut
from sentiment_lab.training.ensemble import choose, held_out_logits

TASK = Classification.of(("negative", "positive"), np.arange(2))


def votes_of(truth, strengths, random):
    """Calibrated, independent candidates: (rows, 2, candidates)."""
    strengths = np.array(strengths)
    signal = strengths * (2 * truth[:, None] - 1) + random.normal(size=(len(truth), len(strengths)))
    odds = 2 * np.maximum(strengths, 0.3) * signal
    return np.stack([np.zeros_like(odds), odds], axis=1)


def test_useful_members_are_kept_and_noise_is_left_out():
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, 50_000)
    weights, _ = choose(votes_of(truth, [1, 0, 0.6, 0], random), truth, TASK)
    np.testing.assert_allclose(weights, [1, 0, 1, 0], atol=0.15)
    assert weights[1] == weights[3] == 0


def test_many_twins_leave_some_members():
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, 300)
    weights, _ = choose(votes_of(truth, [1], random).repeat(32, axis=2), truth, TASK)
    assert weights.sum() == pytest.approx(1, abs=0.3)


def test_the_choice_does_not_flatter_the_validation_score():
    random, fitted, reported = np.random.default_rng(0), [], []
    for _ in range(12):
        truth = np.arange(120) % 2
        votes = votes_of(truth, [0] * 25, random)  # none knows anything
        weights, bias = choose(votes, truth, TASK)
        fitted.append(((votes @ weights + bias).argmax(axis=1) == truth).mean())
        reported.append(
            (held_out_logits(votes, HeldOut.apart(truth), TASK).argmax(axis=1) == truth).mean()
        )
    assert np.mean(reported) < 0.53 < 0.58 < np.mean(fitted)


@pytest.fixture
def sweep(tmp_path):
    # A third of the labels are wrong, so that the models disagree.
    reviews = [(t, "positive" if at % 3 == 0 else y) for at, (t, y) in enumerate(make_reviews(600))]
    path = write_csv(tmp_path / "reviews.csv", reviews)
    words = [f"dataset.path={path}", f"output_dir={tmp_path / 'outputs'}"]
    return lambda *more: sentiment_lab.train(["-m", "model=naive_bayes,nbsvm", *words, *more])


def test_an_ensemble_is_an_ordinary_run(cli, sweep, tmp_path):
    runs, folder = find_runs(sweep()), tmp_path / "outputs" / "both"
    assert cli("ensemble", *runs, "--output", folder).status == 0
    rows = json.loads(cli("compare", "--format", "json").out)
    assert sorted(row["model"] for row in rows) == ["ensemble", "naive_bayes", "nbsvm"]
    assert cli("report", "--output", "report.html").status == 0
    model, texts = sentiment_lab.load(folder), ["great bed", "dull view"]
    members = [sentiment_lab.load(run) for run in Record.read(folder).training["members"]]
    weights, bias = model.classifier.weights, model.classifier.bias
    votes = sum(w * each.logits(texts) for w, each in zip(weights, members, strict=True))
    np.testing.assert_allclose(model.classifier.outputs(texts).logits, votes + bias, atol=1e-5)

    answers = [read_predictions(run, model.labels)["val"] for run in (folder, *runs)]
    stored = np.log(np.stack([each.probabilities for each in answers[1:]], axis=2).astype(float))
    fair = held_out_logits(stored, HeldOut.of(answers[0]), model.task).astype(np.float32)
    fair = model.task.cross_fit(Outputs(fair, np.ones(len(fair), bool)), HeldOut.of(answers[0]))
    np.testing.assert_allclose(answers[0].probabilities, fair.probabilities, atol=1e-4)
    assert "is in the way" in cli("ensemble", *runs, "--output", folder).err


def test_runs_tuned_without_test_stay_unscored(cli, sweep, tmp_path):
    assert cli("ensemble", sweep("score_test=false"), "--output", "both").status == 0
    assert list(Record.read(tmp_path / "both").metrics) == ["val"]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("dataset.split_seed=1", "different validation rows and test rows"),
        ("dataset.label_map={positive:up,negative:down}", "different labels"),
    ],
)
def test_runs_of_other_data_are_refused(cli, sweep, other, message, tmp_path):
    answer = cli("ensemble", sweep(), sweep(other), "--output", "both")
    assert (answer.status, message in answer.err) == (1, True)
    assert not (tmp_path / "both").exists()


def test_a_refused_member_leaves_nothing_in_the_way(cli, sweep, tmp_path):
    runs = find_runs(sweep())
    for run in runs:
        (run / "model/vocabulary.json").write_text("[]")
    assert "is damaged" in cli("ensemble", *runs, "--output", "both").err
    assert not (tmp_path / "both").exists()


def test_one_run_is_refused(cli, sweep):
    assert "needs two finished" in cli("ensemble", find_runs(sweep())[0], "--output", "both").err


@pytest.mark.parametrize("words", [[], ["refit=true"], ["dataset.cross_validate=true"]])
def test_stored_answers_are_enough(cli, sweep, tmp_path, words, monkeypatch):
    runs = find_runs(sweep(*words))
    assert cli("ensemble", *runs, "--output", "before").status == 0
    (tmp_path / "reviews.csv").unlink()
    monkeypatch.setattr(Model, "answer", None)
    assert cli("ensemble", *runs, "--output", "after").status == 0
    before, after = (Record.read(tmp_path / name) for name in ("before", "after"))
    assert before.metrics == after.metrics
    assert after.metrics["test"]["accuracy"] == pytest.approx(0.83, abs=0.12)


def test_its_test_answers_are_those_of_the_saved_ensemble(cli, sweep, tmp_path):
    assert cli("ensemble", sweep(), "--output", "both").status == 0
    model, test = sentiment_lab.load("both"), Dataset(path="reviews.csv").load().test
    stored = read_predictions(tmp_path / "both", model.labels)["test"]
    np.testing.assert_allclose(stored.probabilities, model.probabilities(test.texts), atol=1e-4)
