"""What every kind of target has: a loss, a link, a decision and metrics."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data import splits
from sentiment_lab.data.targets import Targets, label_counts
from sentiment_lab.errors import UserError
from sentiment_lab.models.classifier import Outputs
from sentiment_lab.scoring.metrics import Metric, measure
from sentiment_lab.scoring.predictions import Predictions, pooled
from sentiment_lab.tasks.calibration import Calibration, Floats
from sentiment_lab.tasks.held_out import HeldOut

if TYPE_CHECKING:
    from sentiment_lab.models.graphs.graph import Graph, Output

ClassWeights = Literal["balanced", "none"] | None
Linear = tuple[NDArray[Any], NDArray[Any]]  # weights `(features, labels)`, and a bias
Solver = Callable[["Task", Targets], Linear]

_FOLDS = 5


@dataclass(frozen=True)
class Task(ABC):
    """What targets mean, and how a classifier's logits answer them.

    Beside hard targets it takes soft ones: a row of probabilities for each text.
    """

    labels: tuple[str, ...]  # with two classes, the positive one is second
    metric: Metric = "accuracy"
    shares: tuple[float, ...] | None = None  # of the training rows
    weights: tuple[float, ...] | None = None  # of each class in the loss and in the decision
    threshold: float | None = None  # the user's own, which replaces the decision

    kind: ClassVar[str]  # its name in a model's manifest
    metrics: ClassVar[tuple[Metric, ...]]  # those that a decision can serve

    @classmethod
    def of(
        cls,
        labels: tuple[str, ...],
        targets: Targets,
        metric: Metric | None = None,
        threshold: float | None = None,
        **own: Any,
    ) -> Self:
        """The task for these training targets. Without a metric, it takes one that suits them."""
        blank = cls(labels, **own)
        return replace(blank, shares=blank._shares(targets)).serving(metric, threshold)

    def serving(self, metric: Metric | None, threshold: float | None = None) -> Self:
        """The same task with the decision for another metric."""
        if metric and metric not in self.metrics:
            raise UserError(
                f"metric={metric} does not suit this data. Choose from: {', '.join(self.metrics)}."
                " For classes that are ratings, set dataset.ordered=true."
            )
        return replace(self, metric=metric or self._usual_metric(), threshold=threshold)

    def learned_from(self, targets: Targets) -> Self:
        """The same task for other training rows."""
        return replace(self, shares=self._shares(targets)).serving(self.metric, self.threshold)

    def among(self, some: NDArray[np.int64], targets: Targets) -> tuple[Self, Targets]:
        """The task and the targets of training rows that have only the labels at `some`."""
        fewer = some.searchsorted(targets) if targets.ndim == 1 else targets[:, some]
        return replace(self, labels=tuple(self.labels[at] for at in some), threshold=None), fewer

    @abstractmethod
    def _shares(self, targets: Targets) -> tuple[float, ...]: ...

    @abstractmethod
    def _usual_metric(self) -> Metric: ...

    # Targets

    @abstractmethod
    def classes(self, targets: Targets) -> Targets:
        """Hard targets: of soft ones, the most probable."""

    def distributions(self, targets: Targets) -> Floats:
        """`(rows, labels)`: the probabilities that would answer each row perfectly."""
        return np.eye(len(self.labels))[targets] if targets.ndim == 1 else targets.astype(float)

    def choices(self, probabilities: NDArray[Any]) -> Floats:
        """`(rows, choices, options)`: probabilities as separate choices, each adding up to one."""
        return probabilities[:, None]

    def counts(self, targets: Targets) -> Floats:
        """How many rows each label has."""
        return label_counts(targets, len(self.labels)).astype(np.float64)

    # Learning

    @abstractmethod
    def class_weights(self, setting: ClassWeights) -> Floats:
        """What a row of each label weighs in the loss."""

    @abstractmethod
    def losses(self, logits: Any, targets: Any, class_weights: Any = None) -> Any:
        """The cross-entropy of each row, for torch tensors."""

    @abstractmethod
    def row_weights(self, targets: Any, class_weights: Any) -> Any:
        """What each row weighs in a loss that knows no weights, for tensors or arrays."""

    @abstractmethod
    def log_partition(self, logits: Floats) -> Floats:
        """For each row. Its log loss is this, less its logits times its `distributions`."""

    def blurred(self, distributions: Floats) -> Floats:
        """Targets that also count for similar labels, for a model that has few rows to go by."""
        return distributions

    def steadied(self, directions: Floats) -> Floats:
        """A guess at the labels' weights `(features, labels)`, with less of what is mere chance."""
        return directions

    def comparable(self, counts: NDArray[Any]) -> NDArray[Any]:
        """A solver's counts `(classes, features)`, ready for the same smoothing in each class."""
        return counts

    def solve(self, solver: Solver, targets: Targets) -> Linear:
        """A linear model, from a solver that knows only rows of one class each."""
        return solver(self, self.classes(targets))

    # Settling on held-out rows

    @abstractmethod
    def calibrate(self, outputs: Outputs, held: HeldOut) -> Calibration:
        """Fit a calibration to a classifier's outputs for rows that it did not learn from."""

    def settle(self, outputs: Outputs, held: HeldOut) -> tuple[Self, Calibration]:
        """The calibration, and the task with whatever its decision takes from held-out rows."""
        calibration, used = self.calibrate(outputs, held), held.evidence(outputs.known)
        probabilities = self.probabilities(calibration(outputs.logits[used]))
        return self._tuned(probabilities, held.targets[used]), calibration

    def _tuned(self, probabilities: Floats, targets: Targets) -> Self:
        return self

    def cross_fit(self, outputs: Outputs, held: HeldOut) -> Predictions:
        """Each row's answer, under a calibration and a decision that were settled without it."""
        parts, folds = [], self.folds(held)
        for own in folds:
            task, calibration = self.settle(outputs.take(~own), held.take(~own))
            logits = task.calibrated(outputs.take(own), calibration)
            parts.append(task.answer(held.take(own), logits))
        return pooled(parts).take(np.concatenate(list(map(np.flatnonzero, folds))).argsort())

    def rank(self, outputs: Outputs, targets: Targets) -> dict[Metric, float]:
        """The metrics by which epochs compete: those that the finished model would record."""
        answers = self.cross_fit(outputs, HeldOut.apart(targets))
        return {name: measure(name, answers) for name in self.metrics}

    def tolerance(self, targets: Targets) -> float:
        """By how much one row of the rarest class moves the metric; 0 where all rows count alike.

        With five such rows, an epoch that leads by less owes its lead to chance.
        """
        if self.metric not in ("macro_f1", "macro_recall", "f1", "precision", "recall"):
            return 0.0
        counts = self.counts(targets)
        present = counts[counts > 0]
        return float(1 / (len(present) * present.min())) if len(present) else 0.0

    def folds(self, held: HeldOut) -> list[NDArray[np.bool_]]:
        """Masks that part held-out rows into stratified folds."""
        folds = splits.draw(held.copies, self.classes(held.targets), [1] * _FOLDS, seed=0)
        return [folds == fold for fold in np.unique(folds)]

    # Answering

    def calibrated(self, outputs: Outputs, calibration: Calibration) -> Floats:
        """Calibrated logits. A text without a known token gets the labels' shares."""
        logits = calibration(outputs.logits)
        if self.shares:
            logits[~outputs.known] = self.logits(np.array(self.shares))
        return logits

    @abstractmethod
    def probabilities(self, logits: Floats) -> Floats:
        """The link from calibrated logits."""

    @abstractmethod
    def logits(self, probabilities: NDArray[Any]) -> Floats:
        """Logits that have these probabilities."""

    @abstractmethod
    def log_odds(self, logits: Floats, label: int) -> Floats:
        """Of one label, for each row. Unlike a probability, they move when the model is sure."""

    @abstractmethod
    def decide(self, probabilities: NDArray[Any]) -> Targets:
        """What to answer for each row, as hard targets."""

    def margins(self, probabilities: NDArray[Any]) -> Floats:
        """For each row, by how much its answer leads the next in the closest choice: 0 to 1."""
        scores = np.sort(self.choices(probabilities) * self._leanings(), axis=2)
        return ((scores[..., -1] - scores[..., -2]) / scores.sum(axis=2).clip(1e-300)).min(axis=1)

    def _leanings(self) -> Floats:
        """What the decision multiplies the options of each choice by."""
        own = self.weights if self.threshold is None else (self.threshold, 1 - self.threshold)
        return np.array(own or 1.0)

    @abstractmethod
    def leading(self, probabilities: NDArray[Any]) -> NDArray[np.int64]:
        """For each row the one label that stands for its answer, which an explanation is about."""

    @abstractmethod
    def fields(
        self, probabilities: NDArray[Any], sure: float | None = None
    ) -> dict[str, list[Any]]:
        """What a prediction holds beside its text and probabilities: for each key, every row's.

        An answer that is less probable than `sure` is None.
        """

    @abstractmethod
    def graph(self, graph: "Graph", logits: str) -> dict[str, "Output"]:
        """An export's two outputs: what `probabilities` and then `decide` make of its logits."""

    def answer(self, held: HeldOut, logits: Floats) -> Predictions:
        """The predictions for labelled rows, from their calibrated logits."""
        probabilities, truth = self.probabilities(logits), self.classes(held.targets)
        predicted = self.decide(probabilities)
        return Predictions(held.ids, truth, predicted, probabilities, copies=held.copies)

    def score(self, answers: Predictions) -> dict[str, Any]:
        """All scores, as they stand under `metrics.val` and `metrics.test` in a record."""
        from sentiment_lab.scoring.scores import score  # SciPy is too slow to import for `predict`

        return score(self.labels, answers)
