"""Run with -s to see the simulated rates that docs/statistics.md quotes."""

import numpy as np
import pytest
from scipy.special import ndtr, ndtri

from sentiment_lab.scoring.pooling import pooled_estimate
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.scoring.statistics import estimate, p_value

TRIALS = 1000


def graded(ids, truth, right):
    predicted = np.where(right, truth, 1 - truth)
    return Predictions(ids, truth, predicted, np.eye(2)[predicted])


def by_chance(random, rows, tests, noise):
    """A pair of models that are right 80% of the time. `noise` is the luck of each training."""
    truth, difficulty = random.integers(2, size=rows), random.normal(size=rows)
    luck = noise / 0.28  # ndtr's slope at 80%
    bound = ndtri(0.8) * np.sqrt(1 + luck**2)
    for _ in range(2):
        hardness = 0.84 * difficulty + 0.32 * random.normal(size=rows)
        own = (0.44 * random.normal(size=len(ids)) + luck * random.normal() for ids in tests)
        yield [
            [graded(ids, truth[ids], hardness[ids] + each < bound)]
            for ids, each in zip(tests, own, strict=True)
        ]


def by_learning(random, rows, tests, features=20):
    """A pair of nearest-centroid classifiers, which learn from the rows outside each test."""
    truth = random.integers(2, size=rows)
    common = random.normal(size=(rows, features))
    for _ in range(2):
        x = 0.9 * common + np.sqrt(1 - 0.81) * random.normal(size=(rows, features))
        x[:, 0] += 0.85 * (2 * truth - 1)
        signed = x * (2 * truth - 1)[:, None]
        weights = [signed.sum(axis=0) - signed[ids].sum(axis=0) for ids in tests]
        answers = [
            [graded(ids, truth[ids], signed[ids] @ w > 0)]
            for ids, w in zip(tests, weights, strict=True)
        ]
        yield answers, np.mean([ndtr(0.85 * w[0] / np.linalg.norm(w)) for w in weights])


def rates(pairs, true_score):
    covered = np.mean([one.interval[0] <= true_score <= one.interval[1] for one, _ in pairs])
    return covered, np.mean([p_value(*pair) < 0.05 for pair in pairs])


@pytest.mark.parametrize(
    ("splits", "held_out", "noise"), [(3, 0.1, 0), (3, 0.1, 0.03), (10, 0.5, 0.01)]
)
def test_pooled_intervals_cover_and_equal_models_are_rarely_told_apart(splits, held_out, noise):
    random, rows, pairs = np.random.default_rng(0), 2000, []
    for _ in range(TRIALS):
        tests = [random.choice(rows, int(held_out * rows), replace=False) for _ in range(splits)]
        pairs.append(
            [pooled_estimate("accuracy", m) for m in by_chance(random, rows, tests, noise)]
        )
    covered, claims = rates(pairs, 0.8)
    print(splits, held_out, noise, f"{claims:.1%} {covered:.1%}")
    assert 0.935 <= covered <= 0.99 and claims <= 0.06


def test_it_holds_for_models_that_learn_from_each_others_test_rows():
    random, rows, pairs, true_scores = np.random.default_rng(0), 500, [], []
    for _ in range(TRIALS):
        tests = [random.choice(rows, rows // 5, replace=False) for _ in range(5)]
        answers, scores = zip(*by_learning(random, rows, tests), strict=True)
        pairs.append([pooled_estimate("accuracy", each) for each in answers])
        true_scores += scores
    covered, claims = rates(pairs, np.mean(true_scores))
    print("learned", f"{claims:.1%} {covered:.1%}")
    assert 0.935 <= covered <= 0.99 and claims <= 0.06


def test_repeated_rows_add_no_evidence_and_new_ones_do():
    truth, right = np.arange(500) % 2, np.arange(500) % 5 > 0
    parts = [[graded(np.arange(500) + 500 * at, truth, right)] for at in range(4)]
    one, whole = (
        estimate("accuracy", parts[0]),
        graded(np.arange(2000), *np.tile([truth, right], 4)),
    )
    assert pooled_estimate("accuracy", [parts[0]] * 4).interval == pytest.approx(one.interval, 1e-3)
    expected = estimate("accuracy", [whole]).interval
    assert pooled_estimate("accuracy", parts).interval == pytest.approx(expected, 1e-3)
