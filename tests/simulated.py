"""Simulated models whose true scores are known, for checking intervals and tests."""

from dataclasses import dataclass

import numpy as np

from sentiment_lab.scoring.metrics import metrics_of
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.scoring.statistics import LEVEL, estimate, p_value

SKILLS = {"weak": 0.6, "middling": 1.8, "strong": 3.5}


@dataclass(frozen=True)
class Case:
    """Models of one skill, scored on so many rows of each class."""

    counts: tuple[int, ...]
    skill: float
    evened: bool = False  # decides as if the classes were equally common
    sharpness: float = 1.0  # above 1, its probabilities are too sure
    stratified: bool = True  # else the counts hold on average only

    @property
    def metrics(self):
        return metrics_of(next(self.models(np.random.default_rng(0), 1, times=20)))

    def models(self, random, count, times=1):
        """The answers of equally good models for one new sample. They share most of their luck."""
        classes, shares = len(self.counts), np.array(self.counts) / sum(self.counts)
        truth = np.repeat(np.arange(classes), times * np.array(self.counts))
        if not self.stratified:
            truth = random.choice(classes, len(truth), p=shares)
        shared, *own = random.normal(size=(count + 1, len(truth), classes))
        for noise in own:
            evidence = self.skill * (
                self.skill * np.eye(classes)[truth] + 0.8 * shared + 0.6 * noise
            )
            odds = (np.exp(evidence) * shares) ** self.sharpness
            predicted = (evidence if self.evened else odds).argmax(axis=1)
            yield Predictions(np.arange(len(truth)), truth, predicted, odds / odds.sum(1)[:, None])

    def rates(self, trials):
        """By metric, how often the interval covers, and how often equal models are told apart."""
        random = np.random.default_rng(0)
        (endless,) = self.models(random, 1, times=200_000 // sum(self.counts))
        pairs = [list(self.models(random, 2)) for _ in range(trials)]
        rates = {}
        for metric in self.metrics:
            true_score = estimate(metric, [endless]).mean
            found = [[estimate(metric, [answers]) for answers in pair] for pair in pairs]
            covered = [one.interval[0] <= true_score <= one.interval[1] for one, _ in found]
            rates[metric] = np.mean(covered), np.mean([p_value(*pair) < LEVEL for pair in found])
        return rates


class Ratings(Case):
    """Models that see each row's rating through noise, and so mostly miss by one step."""

    def models(self, random, count, times=1):
        steps, shares = np.arange(len(self.counts)), np.array(self.counts) / sum(self.counts)
        truth = random.choice(steps, times * sum(self.counts), p=shares)
        shared, *own = random.normal(size=(count + 1, len(truth)))
        for noise in own:
            seen = self.skill * truth + 0.8 * shared + 0.6 * noise
            odds = np.exp(-((seen[:, None] - self.skill * steps) ** 2) / 2) * shares
            given = odds / odds.sum(1)[:, None]
            ids, ratings = np.arange(len(truth)), tuple(steps + 1.0)
            yield Predictions(ids, truth, given.argmax(axis=1), given, ratings=ratings)


@dataclass(frozen=True)
class SeveralLabels(Case):
    """Models of rows that have each label or not. `counts` are how many have it, on average."""

    rows: int = 0

    def models(self, random, count, times=1):
        shares = np.array(self.counts) / self.rows
        truth = random.random((times * self.rows, len(shares))) < shares
        shared, *own = random.normal(size=(count + 1, *truth.shape))
        for noise in own:
            evidence = self.skill * (self.skill * (truth - 0.5) + 0.8 * shared + 0.6 * noise)
            given = 1 / (1 + np.exp(-evidence) * (1 - shares) / shares)
            yield Predictions(np.arange(len(truth)), truth, given > 0.3, given)
