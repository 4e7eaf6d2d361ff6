"""Run with -s to see the simulated rates that docs/statistics.md quotes."""

from dataclasses import replace

import numpy as np
import pytest
from fabricated import TEST, answers, make_split
from scipy.special import ndtr, ndtri
from scipy.stats import binomtest, chi2
from simulated import SKILLS, Case

from sentiment_lab.cli.scores import print_scores
from sentiment_lab.scoring.metrics import METRICS
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.scoring.scores import score
from sentiment_lab.scoring.statistics import corrected, estimate, p_value

TRIALS = 1000
CLASS_METRICS = (*METRICS, "log_loss", "roc_auc")


def graded(right, truth=None, ids=None):
    truth = np.arange(len(right)) % 2 if truth is None else truth
    predicted = np.where(right, truth, 1 - truth)
    ids = np.arange(len(right)) if ids is None else ids
    return Predictions(ids, truth, predicted, np.eye(2)[predicted])


def equal_models(random, metric, seeds, noise, rows, models):
    """Models that are right 80% of the time, on a new sample of examples of which 30% are positive.

    An example is hard for all models, for one model, or for one seed; `noise` is the standard
    deviation of accuracy between seeds. With 1 in `seeds`, a model does not depend on its seed.
    """
    truth, difficulty = (random.random(rows) < 0.3).astype(int), random.normal(size=rows)
    found = []
    for count in (seeds * models)[:models]:
        luck = random.normal(size=(count, 1)) * noise / 0.28 * (count > 1)  # 0.28: ndtr's slope
        hardness = 0.84 * difficulty + 0.32 * random.normal(size=rows)
        hardness = hardness + 0.44 * random.normal(size=(count, rows))
        scale = np.sqrt(0.84**2 + 0.32**2 + 0.44**2 + (noise / 0.28) ** 2 * (count > 1))
        right = ndtr((hardness + luck) / scale) < 0.8
        found.append(estimate(metric, [graded(seed, truth) for seed in right]))
    return found


@pytest.mark.parametrize(
    ("metric", "seeds", "noise", "rows", "models"),
    [
        ("accuracy", [3], 0.0, 1000, 2),
        ("accuracy", [3], 0.01, 1000, 2),
        ("accuracy", [3], 0.03, 1000, 2),
        ("accuracy", [3], 0.01, 100, 2),
        ("accuracy", [3, 1], 0.02, 1000, 2),
        ("accuracy", [3], 0.03, 1000, 5),
        ("accuracy", [10], 0.01, 1000, 2),
        ("f1", [3], 0.01, 1000, 2),
    ],
)
def test_equal_models_are_rarely_told_apart_and_intervals_cover(metric, seeds, noise, rows, models):
    random = np.random.default_rng(0)
    true_score = {"accuracy": 0.8, "f1": 2 * 0.24 / (2 * 0.24 + 0.2)}[metric]
    claims, covered = 0, 0
    for _ in range(TRIALS):
        found = equal_models(random, metric, seeds, noise, rows, models)
        low, high = found[0].interval
        covered += low <= true_score <= high
        top, *others = sorted(found, key=lambda each: -each.mean)  # the worst case of choosing
        claims += min(corrected([p_value(top, other) for other in others])) < 0.05
    print(metric, seeds, noise, rows, models, f"{claims / TRIALS:.1%} {covered / TRIALS:.1%}")
    assert claims / TRIALS <= 0.06
    assert 0.935 <= covered / TRIALS <= 0.985


@pytest.mark.parametrize("metric", CLASS_METRICS)
def test_an_untrained_model_is_told_from_a_trained_one(metric):
    random = np.random.default_rng(0)
    trained, untrained = (
        estimate(metric, [answers(TEST, skill, random) for _ in range(3)]) for skill in (1.5, 0)
    )
    assert p_value(trained, untrained) < 0.001


@pytest.mark.parametrize("classes", [2, 3])
def test_on_many_rows_the_recorded_intervals_are_the_bootstraps(classes):
    random = np.random.default_rng(0)
    seen = answers(make_split(600, classes=classes), 1.5, random, classes)
    recorded = score("abc"[:classes], seen)
    draws = [seen.take(rows) for rows in random.integers(600, size=(400, 600))]
    assert len(recorded["intervals"]) == len(CLASS_METRICS) - (classes > 2)
    for metric, interval in recorded["intervals"].items():
        resampled = [estimate(metric, [draw]).mean for draw in draws]
        assert np.ptp(interval) / 2 == pytest.approx(ndtri(0.975) * np.std(resampled), rel=0.1)


@pytest.mark.parametrize(
    "case",
    [
        Case((95, 5), SKILLS["weak"]),
        Case((95, 5), SKILLS["middling"], evened=True),
        Case((15, 5), SKILLS["strong"], sharpness=2),
        Case((60, 35, 5), SKILLS["middling"]),
        Case((4, 4, 4, 4, 4), SKILLS["middling"], stratified=False),
    ],
    ids=str,
)
def test_intervals_and_tests_hold_on_a_handful_of_rows(case):
    for metric, (covered, told_apart) in case.rates(trials=200).items():
        assert covered >= 0.92 and told_apart <= 0.07, metric


def test_five_rare_rows_that_are_all_missed_leave_room_for_a_useful_model():
    truth = (np.arange(100) >= 5).astype(int)
    scores = score(["rare", "common"], graded(truth == 1, truth))
    low, high = scores["intervals"]["macro_f1"]
    assert low < scores["macro_f1"] < 0.49 and high > 0.7


def test_a_class_that_a_large_file_lacks_does_not_widen_the_intervals():
    seen = graded(np.arange(5000) % 5 > 0)
    three = replace(seen, probabilities=np.eye(3)[seen.predicted])
    assert np.ptp(score("abc", three)["intervals"]["macro_recall"]) < 0.03


def test_with_one_seed_accuracy_is_close_to_the_exact_interval_and_mcnemars_test():
    one, other = np.ones((2, 2000), bool)
    one[:300], other[:260], other[300:370] = False, False, False
    first, second = estimate("accuracy", [graded(one)]), estimate("accuracy", [graded(other)])
    exact = binomtest(1700, 2000).proportion_ci()
    assert first.interval == pytest.approx(tuple(exact), abs=3e-4)
    assert p_value(first, second) == pytest.approx(
        chi2.sf((70 - 40 - 0.5) ** 2 / 110.5, 1), rel=0.03
    )


def test_a_few_examples_prove_little():
    right, wrong = (estimate("accuracy", [graded(np.full(2, each))]) for each in (True, False))
    assert p_value(right, wrong) > 0.05
    assert p_value(right, right) == 1
    low, high = estimate("accuracy", [graded(np.ones(20, bool))]).interval
    assert (low, high) == pytest.approx((0.85, 1), abs=0.02)


def test_examples_that_every_fold_repeats_count_once():
    right = np.arange(500) % 5 > 0
    once = estimate("accuracy", [graded(right)])
    five_times = estimate("accuracy", [graded(np.tile(right, 5), ids=np.tile(np.arange(500), 5))])
    assert five_times.interval == pytest.approx(once.interval, abs=1e-3)


def test_a_run_that_cross_validated_allows_for_its_folds_sharing_their_training_rows():
    plain = graded(np.arange(2000) % 5 > 0)
    in_folds = replace(plain, folds=np.arange(2000) % 5)
    narrow, wide = (np.ptp(estimate("accuracy", [each]).interval) for each in (plain, in_folds))
    assert wide / narrow == pytest.approx(1.5, abs=0.02)


def test_the_correction_counts_every_pair_of_rows_and_keeps_the_order():
    assert corrected([]) == []
    assert corrected([0.03]) == [0.03]
    assert corrected([0.5, 0.01, 0.011]) == pytest.approx([1, 0.06, 0.06])


def test_each_printed_score_has_its_interval_within_80_columns(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    scores = score("ab", graded(np.ones(20, bool)))
    stored_in_format_1 = {key: value for key, value in scores.items() if key != "intervals"}
    print_scores("ab", {"val": stored_in_format_1, "test_unseen": scores})
    lines = capsys.readouterr().out.splitlines()
    (spans,) = [line.split()[2:] for line in lines if "95% CI" in line]
    assert len(spans) == 5 and spans[0] == "85.5–100.0"
    assert max(map(len, lines)) <= 80
