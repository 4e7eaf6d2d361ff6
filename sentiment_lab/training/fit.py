"""The core: a learner and a corpus go in, and a calibrated model comes out."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from sentiment_lab.cache import in_memory
from sentiment_lab.data.corpus import Corpus, Split
from sentiment_lab.data.picked import is_picked, unpicked
from sentiment_lab.errors import UserError
from sentiment_lab.inference.model import Model
from sentiment_lab.models.classifier import Classifier, Outputs
from sentiment_lab.scoring.metrics import Metric
from sentiment_lab.scoring.predictions import Predictions, pooled
from sentiment_lab.tasks.calibration import Calibration
from sentiment_lab.tasks.classification import Classification
from sentiment_lab.tasks.held_out import HeldOut
from sentiment_lab.tasks.multilabel import MultiLabel
from sentiment_lab.tasks.rating import Rating
from sentiment_lab.tasks.task import Task
from sentiment_lab.terminal import progress
from sentiment_lab.training.learner import (
    TEXTS_TIMED,
    Context,
    Deadline,
    Learner,
    Recalls,
    TrainingData,
)

_ROWS_OF_NOISE = 100  # with this many, half of a calibration's bias is taken to be real


@dataclass(frozen=True)
class Fit:
    """A model, and answers for rows that had no part in making them."""

    model: Model
    val: Predictions | None  # None if there are no labels
    test: Predictions | None = None  # only if the model cannot be asked, having seen those rows


def task_of(corpus: Corpus, metric: Metric | None = None, threshold: float | None = None) -> Task:
    """What a corpus asks of a model. Without a metric, its own, or one that suits its classes."""
    given = corpus.labels, unpicked(corpus.train).targets, metric or corpus.metric, threshold
    if corpus.multilabel:
        return MultiLabel.of(*given)
    if corpus.ratings:
        return Rating.of(*given, ratings=corpus.ratings)
    return Classification.of(*given)


def fit(learner: Learner, corpus: Corpus, task: Task, context: Context | None = None) -> Fit:
    """Learn from the training rows and calibrate on validation, in memory. Test stays unseen.

    A corpus in folds is cross-validated instead, and its model learns from all its rows. One
    without labels gives a model that is neither calibrated nor scored.
    """
    context = context or Context()
    if corpus.folds is not None:
        return _CrossValidation(learner, corpus, task, context).scored()
    if not len(corpus.train) and getattr(learner, "needs_labels", True):
        raise UserError(
            f"{corpus.name} has no labels, which this model needs. "
            "To go by the classes' names or descriptions, set model=probe."
        )
    data, val = _data(corpus, task, corpus.train, corpus.val), corpus.val
    classifier = _learn(learner, data, context)
    if not len(val):
        return Fit(Model(classifier, task, Calibration(fitted=False), corpus.schema), None)
    with context.stage("score"):
        outputs, held = _outputs(learner, classifier, data, val, context), HeldOut.of(val)
        settled, calibration = task.settle(outputs, held)
        calibration = _trusting_intercept(calibration, learner, corpus.train, task)
        model = Model(classifier, settled, calibration, corpus.schema)
        return Fit(model, task.cross_fit(outputs, held))


def refit(learner: Learner, corpus: Corpus, model: Model, earlier: Context) -> Model:
    """Fit again on all labelled rows, with the calibration and the choices of the held-out fit."""
    notes = {"chosen": dict(earlier.notes.get("chosen", {}))}
    context = Context(earlier.seed, quiet=True, notes=notes)
    context.last_epoch = earlier.notes.get("best_epoch")
    rows = corpus.labelled()
    data = _data(corpus, model.task, rows, rows.none())
    return replace(model, classifier=_learn(learner, data, context), folder=None)


def fit_on_all(learner: Learner, corpus: Corpus, task: Task, context: Context) -> Model:
    """A calibrated model that has learned from every row, by the fewest fits that give one."""
    if corpus.folds is not None:
        return _CrossValidation(learner, corpus, task, context).model()
    return refit(learner, corpus, fit(learner, corpus, task, context).model, context)


class _CrossValidation:
    """Nested cross-validation, for rows that are too few to set any aside.

    A model is calibrated on the answers of models that each lack one more fold than it does. So
    the models without one fold calibrate the one that ships, and are in turn calibrated by those
    without two, whose answers are the validation. Rows of fold -1 only ever train.
    """

    def __init__(self, learner: Learner, corpus: Corpus, task: Task, context: Context) -> None:
        assert corpus.folds is not None
        self.learner, self.corpus, self.task, self.context = learner, corpus, task, context
        self.rows, self.folds = corpus.train, corpus.folds
        self.held = HeldOut.of(self.rows, by_proxy=not is_logistic(learner))
        self.numbers: list[int] = np.unique(self.folds[self.folds >= 0]).tolist()
        self.outputs: dict[frozenset[int], Outputs] = {}  # by the folds that the model lacks

    def model(self, depth: int = 1) -> Model:
        """Fits on all rows, and then without each set of up to `depth` folds."""
        lacking = [set(each) for n in range(depth) for each in combinations(self.numbers, n + 1)]
        self.context.deadline, whole = self._share(len(lacking) + 1), self.context.deadline
        data = _data(self.corpus, self.task, self.rows, self.rows.none())
        classifier = _learn(self.learner, data, self.context)
        self.context.deadline = whole
        with in_memory():  # no fold's tokens or vectors will be asked for again
            for done, left_out in enumerate(progress(lacking, desc="Folds", unit="fit")):
                self.outputs[frozenset(left_out)] = self._without(left_out, len(lacking) - done)
        scored = self.folds >= 0
        task, calibration = self.task.settle(self._held_out().take(scored), self.held.take(scored))
        calibration = _trusting_intercept(calibration, self.learner, self.rows, task)
        return Model(classifier, task, calibration, self.corpus.schema)

    def scored(self) -> Fit:
        """The model, with each fold's validation and test answers."""
        model, val, test = self.model(depth=2), list[Predictions](), list[Predictions]()
        for fold in self.numbers:
            own, others = self.folds == fold, (self.folds != fold) & (self.folds >= 0)
            inner, outer = self.held.take(others), self.held.take(own)
            task, outputs = self.task.learned_from(inner.targets), self._held_out(fold).take(others)
            settled, calibration = task.settle(outputs, inner)
            calibration = _trusting_intercept(calibration, self.learner, self.rows, task)
            logits = settled.calibrated(self._held_out().take(own), calibration)
            found = task.cross_fit(outputs, inner), settled.answer(outer, logits)
            for answers, answer in zip((val, test), found, strict=True):
                answers.append(replace(answer, folds=np.full(len(answer.ids), fold)))
        tested = pooled(test)
        return Fit(model, pooled(val), tested.take(np.argsort(tested.ids)))

    def _held_out(self, *lacking: int) -> Outputs:
        """Each row's outputs from the model that lacks its fold, and those named."""
        outputs = self._nothing()
        for fold in self.numbers:
            own, found = self.folds == fold, self.outputs[frozenset({fold, *lacking})]
            outputs.logits[own], outputs.known[own] = found.logits[own], found.known[own]
        return outputs

    def _without(self, left_out: set[int], fits_to_come: int) -> Outputs:
        """The outputs for some folds of a model that learned from the others."""
        asked, outputs = np.isin(self.folds, list(left_out)), self._nothing()
        train = self.rows.take(np.flatnonzero(~asked))
        present = np.flatnonzero(self.task.counts(train.targets))
        if len(present) < 2 or (train.targets == train.targets[0]).all():
            return outputs  # nothing can be learned, so the answer is the classes' shares
        task, targets = self.task.among(present, train.targets)
        train = replace(train, targets=targets)
        task = task.learned_from(unpicked(train).targets)
        context = Context(self.context.seed, quiet=True, deadline=self._share(fits_to_come))
        context.seconds = self.context.seconds
        data = _data(self.corpus, task, train, train.none())
        classifier = _learn(self.learner, data, context)
        rows = self.rows.take(np.flatnonzero(asked))
        found = _outputs(self.learner, classifier, data, rows, self.context)
        outputs.logits[asked] = found.logits.min(axis=1, keepdims=True)  # for a class it lacks
        outputs.logits[np.ix_(asked, present)], outputs.known[asked] = found.logits, found.known
        return outputs

    def _nothing(self) -> Outputs:
        shape = len(self.rows), len(self.task.labels)
        return Outputs(np.zeros(shape, np.float32), np.zeros(len(self.rows), bool))

    def _share(self, fits: int) -> Deadline | None:
        """The next fit's part of the time that is left."""
        if (deadline := self.context.deadline) is None:
            return None
        now = time.monotonic()
        return Deadline(now + (deadline.at - now) / fits, 2 * len(self.rows) // len(self.numbers))


def is_logistic(learner: Learner) -> bool:
    """Whether it solves a logistic regression.

    Its logits are then log-odds to begin with, and a model without a fold is much like the whole.
    """
    return getattr(learner, "logistic", False)


def _trusting_intercept(
    calibration: Calibration, learner: Learner, train: Split, task: Task
) -> Calibration:
    """Shrink the bias where a logistic regression's own intercept knows better.

    Picking rows by their text does not mislead it, and it has then seen far more rows near the
    decision than the few random ones behind the calibration. And with a few rows of even classes,
    the bias is mostly the noise of the folds.
    """
    if not (is_logistic(learner) and calibration.bias):
        return calibration
    shares = task.choices(np.array([task.shares]))
    random = int((~is_picked(train)).sum())
    noise = (shares.min() / shares.max()) ** 2 * _ROWS_OF_NOISE / (_ROWS_OF_NOISE + random)
    kept = float(random / len(train) * (1 - noise))
    return replace(calibration, bias=tuple(kept * each for each in calibration.bias))


def _data(corpus: Corpus, task: Task, train: Split, val: Split) -> TrainingData:
    described = dict(zip(corpus.labels, corpus.descriptions, strict=False))
    return TrainingData(task, train, val, corpus.unlabelled, described)


def _learn(learner: Learner, data: TrainingData, context: Context) -> Classifier:
    with _own_random_state():
        return learner.fit(data, context)


@contextmanager
def _own_random_state() -> Iterator[None]:
    """A network's learner seeds torch, which must not show in the caller's random numbers."""
    if torch := sys.modules.get("torch"):
        with torch.random.fork_rng(devices=[]):
            yield
    else:
        yield


def _outputs(
    learner: Learner, classifier: Classifier, data: TrainingData, rows: Split, context: Context
) -> Outputs:
    """For held-out rows. The first that the classifier itself reads tell its speed."""

    def timed(texts: list[str]) -> Outputs:
        started, found = time.perf_counter(), classifier.outputs(texts)
        speed = len(texts) / (time.perf_counter() - started)
        context.texts_per_second = context.texts_per_second or speed
        return found

    if isinstance(learner, Recalls):
        if context.texts_per_second is None:
            timed(rows.texts[:TEXTS_TIMED])
        outputs = learner.recall(classifier, data, rows.texts)
    else:
        outputs = timed(rows.texts)
    if not np.isfinite(outputs.logits).all():
        raise UserError("The model's outputs are NaN or infinite. Check its settings.")
    return outputs
