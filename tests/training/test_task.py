"""Calibration and the decision, on lopsided classes above all."""

import json

import numpy as np
import pytest
from reviews import noisy_reviews, options, write_csv
from sklearn.metrics import f1_score

import sentiment_lab
from sentiment_lab.experiment.plan import make_plan
from sentiment_lab.models.classifier import Outputs
from sentiment_lab.runs.history import read_history
from sentiment_lab.runs.record import Record
from sentiment_lab.tasks.classification import Classification, is_lopsided
from sentiment_lab.tasks.held_out import HeldOut


def outputs_of(logits):
    return Outputs(logits.astype(np.float32), np.ones(len(logits), bool))


def test_calibration_undoes_overconfidence_and_a_lean():
    random = np.random.default_rng(0)
    logits = random.normal(size=(20_000, 3))
    truth = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    found = Classification.of(tuple("abc"), truth).calibrate(
        outputs_of(7 * (logits + np.array([1, 0, -1]))), HeldOut.apart(truth)
    )
    assert found.temperature == pytest.approx(7, rel=0.05)
    assert found.bias == pytest.approx([-1, 0, 1], abs=0.08)


@pytest.mark.parametrize("right", [True, False])
def test_four_rows_give_neither_certainty_nor_a_flat_answer(right):
    truth = np.array([0, 0, 1, 1])
    outputs = outputs_of(np.eye(2)[truth if right else 1 - truth] * [[3], [4], [5], [6]])
    task = Classification.of(("a", "b"), truth)
    sure = task.probabilities(
        task.calibrated(outputs, task.calibrate(outputs, HeldOut.apart(truth)))
    ).max(axis=1)
    assert 0.505 < sure.min() < sure.max() < 0.9


def test_cross_fitting_keeps_a_label_from_its_own_answer():
    random = np.random.default_rng(0)
    fitted, reported = [], []
    for _ in range(60):
        truth, outputs = np.arange(20) % 2, outputs_of(random.normal(size=(20, 2)))
        task = Classification.of(("a", "b"), truth)
        own = task.calibrated(outputs, task.calibrate(outputs, HeldOut.apart(truth)))
        for losses, given in (
            (fitted, task.probabilities(own)),
            (reported, task.cross_fit(outputs, HeldOut.apart(truth)).probabilities),
        ):
            losses.append(-np.log(given[np.arange(20), truth]).mean())
    assert np.mean(fitted) < np.log(2) < np.mean(reported)


@pytest.mark.parametrize("model", ["nbsvm", "cnn"])
def test_a_rare_class_is_found_with_no_overrides(train, model):
    run = train(noisy_reviews([50, 950]), f"model={model}")
    texts, truth = zip(*noisy_reviews([200, 3800], seed=1), strict=True)
    answers = [each["label"] for each in sentiment_lab.load(run).predict(texts)]
    record = Record.read(run)
    assert record.metric == "macro_f1"
    assert f1_score(truth, answers, average="macro") > 0.6  # always "positive" scores 0.49
    best = read_history(run)[record.training.get("best_epoch", 1) - 1]
    assert best["val_macro_f1"] == pytest.approx(record.metrics["val"]["macro_f1"])


def test_the_decision_serves_the_metric(train):
    texts = [text for text, _ in noisy_reviews([100, 1900], seed=1)]
    models = [
        sentiment_lab.load(train(noisy_reviews([50, 950]), "model=naive_bayes", f"metric={metric}"))
        for metric in ("accuracy", "macro_f1", "macro_recall")
    ]
    rare = [sum(each["label"] == "negative" for each in model.predict(texts)) for model in models]
    assert rare[0] < rare[1] < rare[2]
    np.testing.assert_allclose(*(model.probabilities(texts) for model in models[::2]), atol=1e-3)


@pytest.mark.parametrize("model", ["nbsvm", "cnn"])
def test_a_very_rare_class_keeps_its_share_of_the_probability(train, model):
    run = train(noisy_reviews([1000, 986, 14]), f"model={model}")
    model, new = sentiment_lab.load(run), noisy_reviews([1000, 986, 14], seed=1)
    mean = model.probabilities([text for text, _ in new]).mean(axis=0)
    assert mean[model.labels.index("neutral")] == pytest.approx(0.007, abs=0.005)


def test_epochs_are_ranked_at_the_threshold(train):
    run = train(noisy_reviews([300, 300]), "model=mean", "threshold=0.99")
    assert {epoch["val_recall"] for epoch in read_history(run)} <= {0, 1 / 30, 2 / 30}


def test_built_in_corpora_and_presets_keep_accuracy(cli, tmp_path):
    assert make_plan(["experiment=tweets_cnn"], False).jobs[0].config["metric"] == "accuracy"
    path = write_csv(tmp_path / "hotels.csv", noisy_reviews([50, 450]))
    for name, metric in (("hotel_zh", "accuracy"), ("file", "macro_f1")):
        cli(f"dataset={name}", f"dataset.path={path}", "model=nbsvm", f"output_dir={name}")
        assert json.loads(cli("compare", name, "--format", "json").out)[0]["metric"] == metric


@pytest.mark.parametrize("model", [*options("model"), "ensemble"])
def test_a_text_without_a_known_token_gets_the_shares_in_training(trained, model):
    loaded = sentiment_lab.load(trained(f"model={model}"))
    found = loaded.probabilities(["", "  ", "<br />", "ʘʘʘ", "great"])
    np.testing.assert_allclose(found[:4], 0.5, atol=0.005)
    assert np.ptp(found[:4], axis=0).max() == 0
    assert found[4, 1] > 0.6


def test_those_shares_are_not_a_half_each(train):
    model = sentiment_lab.load(train(noisy_reviews([100, 400]), "model=nbsvm"))
    assert model.predict("")[0]["probabilities"] == pytest.approx(
        {"negative": 0.2, "positive": 0.8}
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("rows", "expected"), [([9, 0], True), ([9, 3], True), ([9, 4], False)])
def test_classes_are_lopsided_from_three_to_one(rows, expected):
    assert is_lopsided(np.array(rows)) is expected
