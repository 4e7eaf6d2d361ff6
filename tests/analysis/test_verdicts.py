from dataclasses import replace

import numpy as np
import pytest
from simulated import Case
from verdicts import gate_passes, named_slices

from sentiment_lab.scoring.automation import Automated, automation
from sentiment_lab.scoring.gate import difference
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.scoring.slices import slices
from sentiment_lab.scoring.statistics import estimate


def answers(right, confidence=0.8):
    """Of two classes that alternate."""
    truth = np.arange(len(right)) % 2
    predicted = np.where(right, truth, 1 - truth)
    second = np.where(predicted, confidence, 1 - np.asarray(confidence))
    return Predictions(np.arange(len(truth)), truth, predicted, np.c_[1 - second, second])


def test_automation_goes_by_the_probability_of_the_label_that_is_answered():
    # The last answer is the less probable class, as under a threshold.
    at_90, at_95, at_99 = automation(answers([1, 0, 1, 1, 1], [0.96, 0.92, 0.91, 0.6, 0.001]))
    assert (at_90.rows, at_90.share, at_90.right) == (3, 0.6, pytest.approx(2 / 3))
    assert (at_95.rows, at_95.right) == (1, 1) and at_95.low < 0.2
    assert at_99 == Automated(0.99, 0, 0)


@pytest.mark.parametrize(("metric", "counts"), [("accuracy", (300, 300)), ("macro_f1", (570, 30))])
def test_slices_are_seldom_named_by_luck(metric, counts):
    assert named_slices(Case(counts, 1.8), metric, [60, 30, 9, 1], 400)[1] <= 0.07


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1", "log_loss"])
def test_a_slice_with_shuffled_labels_is_named_alone(metric):
    named = named_slices(Case((500, 300, 200), 1.8), metric, [1, 4, 5], 10, shuffled=True)[0]
    assert named.tolist() == [1, 0, 0]


def test_slices_are_scored_on_their_own_rows_in_the_order_of_their_values():
    found = slices("accuracy", [answers([1, 0, 1, 1, 0])], ["10", "10", "", "9", "b"])
    scored = [(each.value, each.rows, each.score) for each in found]
    assert scored == [("9", 1, 1), ("10", 2, 0.5), ("b", 1, 0), ("", 1, 1)]
    assert not any(each.worse for each in found)


def test_a_slice_is_not_worse_for_lacking_a_class():
    right = np.arange(600) % 23 > 0
    found = slices("macro_f1", [answers(right)], ["all", "all", "one", "all"] * 150)[1]
    assert found.score < 0.5 and not found.worse


def test_copies_of_one_mistake_do_not_make_a_slice_worse():
    rows, values = np.arange(400), ["a"] * 50 + ["b"] * 350
    apart = answers((rows >= 30) & (rows % 10 > 0))
    assert slices("accuracy", [apart], values)[0].worse
    copied = replace(apart, copies=np.where(rows < 30, 0, rows))
    assert not slices("accuracy", [copied], values)[0].worse


@pytest.mark.parametrize("differ", [0, 0.1])
def test_the_gate_stops_the_worse_and_passes_the_better(differ):
    assert gate_passes("accuracy", (1000, 1000), -0.01, differ, 0.01, 1000) <= 0.07
    assert gate_passes("accuracy", (1000, 1000), 0.02, differ, 0.01, 100) >= 0.8


def test_agreeing_on_a_few_rows_proves_little():
    same = answers(np.ones(100, bool))
    found = difference("accuracy", same, same)
    assert found.estimate == 0 and found.low == -found.high
    assert 0.03 < found.at_most_worse < 0.04  # the rule of three


def test_rare_labels_do_not_widen_a_difference_far_beyond_the_scores_own_intervals():
    random = np.random.default_rng(0)
    truth = np.arange(300)[:, None] < [1, 1, 2, 3, 5, 10, 20, 50, 100, 150]
    found = [truth & (random.random(truth.shape) < 0.4) for _ in range(2)]
    old, new = (Predictions(np.arange(300), truth, flags, flags * 1.0) for flags in found)
    (old_low, old_high), (new_low, new_high) = (
        estimate("macro_f1", [each]).interval for each in (old, new)
    )
    gap = difference("macro_f1", old, new)
    assert new_low - old_high - 0.01 < gap.low < 0 < gap.high < new_high - old_low + 0.01


def test_a_higher_loss_is_worse():
    right = np.ones(500, bool)
    found = difference("log_loss", answers(right, 0.9), answers(right, 0.6))
    assert 0 < found.low < found.estimate < found.at_most_worse < found.high
