"""How often a slice is named, and an update passes the gate, where the truth is known."""

import numpy as np
from scipy.optimize import brentq

from sentiment_lab.scoring.gate import difference
from sentiment_lab.scoring.metrics import from_confusion
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.scoring.slices import slices


def named_slices(case, metric, shares, trials, shuffled=False):
    """How often each slice is called worse, and how often any is. `shuffled` spoils the first."""
    random, named = np.random.default_rng(0), np.zeros((trials, len(shares)), bool)
    for row in named:
        (answers,) = case.models(random, 1)
        values = random.choice(len(shares), len(answers.ids), p=np.divide(shares, sum(shares)))
        if shuffled:
            answers.truth[values == 0] = random.permutation(answers.truth[values == 0])
        for each in slices(metric, [answers], list(map(str, values))):
            row[int(each.value)] = each.worse
    return named.mean(axis=0), named.any(axis=1).mean()


def gate_passes(metric, counts, gain, differ, margin, trials):
    """How often the gate passes a model that truly scores `gain` above a reference.

    The reference is right on 80% of each class, and they differ on about `differ` of the rows.
    """
    random, classes = np.random.default_rng(0), len(counts)
    shares = np.divide(counts, sum(counts))

    def true_score(right):
        cells = np.where(np.eye(classes), right, (1 - right) / (classes - 1))
        return from_confusion(metric, shares[:, None] * cells)

    step = brentq(lambda step: true_score(0.8 + step) - true_score(0.8) - gain, -0.2, 0.2)
    fixed, passed = (max(differ, abs(step)) + step) / 2, 0
    for _ in range(trials):
        truth, luck = random.choice(classes, sum(counts), p=shares), random.random(sum(counts))
        wrong = (truth + random.integers(1, classes, len(truth))) % classes
        rights = luck < 0.8, (fixed - step <= luck) & (luck < 0.8 + fixed)
        answered = [np.where(right, truth, wrong) for right in rights]
        pair = [Predictions(np.arange(len(truth)), truth, a, np.eye(classes)[a]) for a in answered]
        passed += difference(metric, *pair).at_most_worse <= margin
    return passed / trials
