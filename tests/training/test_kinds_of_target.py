"""Ratings and multi-label data: their metrics, intervals, decisions and stored answers."""

from dataclasses import replace

import numpy as np
import pytest
from reviews import make_reviews, nonce, write_csv
from simulated import Ratings, SeveralLabels
from sklearn import metrics as theirs

import sentiment_lab
from sentiment_lab.errors import UserError
from sentiment_lab.models.classifier import Outputs
from sentiment_lab.runs.predictions import read_predictions, write_predictions
from sentiment_lab.scoring.influence import influence
from sentiment_lab.scoring.metrics import goodness, measure, pooled_score
from sentiment_lab.scoring.scores import score
from sentiment_lab.tasks.classification import Classification
from sentiment_lab.tasks.held_out import HeldOut
from sentiment_lab.tasks.multilabel import MultiLabel
from sentiment_lab.tasks.rating import Rating

RATED = Ratings((30, 60, 40, 60, 30), 1.0)
SEVERAL = SeveralLabels((90, 40, 20, 10, 6), 2.0, rows=300)
LABELS = tuple("abcde")


def one(case, times=1, seed=0):
    return next(case.models(np.random.default_rng(seed), 1, times))


def outputs_of(logits):
    return Outputs(logits, np.ones(len(logits), bool))


def test_rating_metrics_equal_scikit_learns():
    answers = replace(one(RATED), ratings=(1.0, 2.0, 3.0, 9.0, 10.0))
    found = score(LABELS, answers)
    truth, given = (np.array(answers.ratings)[each] for each in (answers.truth, answers.predicted))
    assert found["mae"] == pytest.approx(theirs.mean_absolute_error(truth, given))
    kappa = theirs.cohen_kappa_score(truth, given, weights="quadratic")
    assert found["kappa"] == pytest.approx(kappa)
    assert found["within_one"] == pytest.approx(np.mean(abs(truth - given) <= 1))


@pytest.mark.parametrize("labels", [2, 5])
def test_multilabel_metrics_equal_scikit_learns(labels):
    answers = one(replace(SEVERAL, counts=SEVERAL.counts[:labels]))
    found, pair = score(LABELS[:labels], answers), (answers.truth, answers.predicted)
    for average, prefix in (("macro", ""), ("micro", "micro_")):
        expected = theirs.precision_recall_fscore_support(*pair, average=average, zero_division=0)
        own = [found[prefix + name] for name in ("precision", "recall", "f1")]
        assert own == pytest.approx(expected[:3])
    assert found["macro_f1"] == found["f1"]
    assert found["accuracy"] == pytest.approx(theirs.accuracy_score(*pair))
    loss = theirs.log_loss(answers.truth.ravel(), answers.probabilities.ravel())
    assert found["log_loss"] == pytest.approx(loss)
    assert found["confusion"] == theirs.multilabel_confusion_matrix(*pair).tolist()
    each = [own["f1"] for own in found["per_class"].values()]
    assert each == pytest.approx(theirs.f1_score(*pair, average=None))


@pytest.mark.parametrize(("case", "kind"), [(RATED, Rating), (SEVERAL, MultiLabel)])
def test_influences_are_the_jackknifes_and_folds_pool(case, kind):
    answers = one(case)
    rows, halves = (
        len(answers.ids),
        [answers.take(answers.ids % 3 == 0), answers.take(answers.ids % 3 > 0)],
    )
    for metric in kind.metrics:
        whole = measure(metric, answers)
        without = [measure(metric, answers.take(answers.ids != row)) for row in range(10)]
        expected = (whole - np.array(without)) * (rows - 1) / rows
        np.testing.assert_allclose(influence(metric, answers, 1).of_each[:10], expected, atol=1e-12)
        assert pooled_score(metric, [score(LABELS, each) for each in halves]) == pytest.approx(
            whole
        )


@pytest.mark.parametrize("case", [RATED, Ratings((3, 3, 6, 12, 36), 1.5), SEVERAL])
def test_intervals_cover_and_equal_models_are_rarely_told_apart(case):
    for metric, (covered, told_apart) in case.rates(300).items():
        assert covered >= 0.92 and told_apart <= 0.07, metric


@pytest.mark.parametrize("metric", ["mae", "kappa", "within_one"])
def test_the_decision_serves_a_rating_metric(metric):
    answers = one(replace(RATED, skill=0.6), times=50)
    outputs, scores = outputs_of(np.log(answers.probabilities)), []
    for served in ("accuracy", metric):
        task = Rating.of(LABELS, answers.truth, served, ratings=answers.ratings)
        scores.append(
            goodness(metric, measure(metric, task.cross_fit(outputs, HeldOut.of(answers))))
        )
    assert scores[1] > scores[0] + 0.005


def test_a_rating_metric_is_refused_for_plain_classes():
    with pytest.raises(UserError, match=r"dataset\.ordered=true"):
        Classification.of(LABELS, np.arange(5), "mae")


def test_each_label_gets_its_own_calibration_and_threshold():
    answers = one(SEVERAL, times=30)
    task = MultiLabel.of(LABELS, answers.truth)
    outputs = outputs_of(task.logits(answers.probabilities) * [1, 4, 0.2, 1, 9] + [0, 3, -2, 5, 0])
    settled, calibration = task.settle(outputs, HeldOut.of(answers))
    found = settled.answer(HeldOut.of(answers), calibration(outputs.logits))
    assert abs(found.probabilities - answers.probabilities).mean() < 0.01
    assert settled.thresholds[0] > settled.thresholds[-1]
    at_half = replace(found, predicted=task.decide(found.probabilities))
    assert measure("macro_f1", found) > measure("macro_f1", at_half) + 0.01


def test_a_threshold_is_not_chosen_on_the_rows_that_it_is_scored_on():
    answers = one(SEVERAL)
    task, held = MultiLabel.of(LABELS, answers.truth), HeldOut.of(answers)
    outputs = outputs_of(task.logits(answers.probabilities))
    found, own = task.cross_fit(outputs, held), task.folds(held)[0]
    settled, calibration = task.settle(outputs.take(~own), held.take(~own))
    expected = settled.decide(task.probabilities(calibration(outputs.logits[own])))
    np.testing.assert_array_equal(found.predicted[own], expected)


@pytest.mark.parametrize(
    "answers", [one(RATED), one(SEVERAL), replace(one(SEVERAL), predicted=np.zeros((300, 5), bool))]
)
def test_stored_answers_come_back_whole(answers, tmp_path):
    write_predictions(tmp_path, LABELS, {"val": answers, "test": answers.take(np.arange(7))})
    found = read_predictions(tmp_path, LABELS)
    np.testing.assert_array_equal(found["val"].truth, answers.truth)
    np.testing.assert_array_equal(found["test"].predicted, answers.predicted[:7])
    assert found["test"].ratings == answers.ratings


def test_a_rare_word_does_not_speak_for_a_rare_label(train_anew, tmp_path):
    rows = [
        (f"{text} {nonce(n // 2)}", "common#other") for n, (text, _) in enumerate(make_reviews(600))
    ]
    rows += [(f"sunny {text}", "rare#other") for text, _ in make_reviews(30, seed=1)]
    path = write_csv(
        tmp_path / "rare.csv", [*rows, *(("dull " + nonce(n), "common") for n in range(30))]
    )
    run = train_anew("model=naive_bayes", f"dataset.path={path}", "dataset.label_separator='#'")
    model = sentiment_lab.load(run)
    logits = model.classifier.outputs(["", " ".join(map(nonce, range(50, 70)))]).logits
    assert np.diff(logits[:, model.labels.index("rare")]) < 0


def test_for_a_metric_of_distance_a_solvers_classes_share_their_evidence():
    def solver(task, targets):
        return np.array([[0.0, 0, 0, 0, 1]]), np.zeros(5)  # a word seen only with five stars

    task = Rating.of(LABELS, np.arange(5), ratings=(1, 2, 3, 4, 5))
    apart, shared = (task.serving(m).solve(solver, np.arange(5))[0][0] for m in ("accuracy", "mae"))
    assert apart[3] == apart[0] and (np.diff(shared) > 0).all()
