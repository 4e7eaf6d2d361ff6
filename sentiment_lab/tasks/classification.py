"""One class for each text: what its targets mean, and how a model's outputs answer them."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data import splits
from sentiment_lab.errors import UserError
from sentiment_lab.models.classifier import Outputs
from sentiment_lab.scoring.metrics import Metric, confusion_matrix, metrics_from_confusion
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.tasks.calibration import Calibration, Floats, calibrate, softmax
from sentiment_lab.tasks.held_out import HeldOut

Targets = NDArray[Any]  # for each row its class's position, or a row of shares of the classes
ClassWeights = Literal["balanced", "none"] | None

_LOPSIDED = 3  # times the rows of another class
_FOLDS = 5
# In rows. Logits that come from other models than the one calibrated deserve more of it.
_DOUBT, _DOUBT_OF_PROXIES = 3, 40


def is_lopsided(counts: NDArray[Any]) -> bool:
    """Whether accuracy would reward a model for ignoring a class, given each class's rows."""
    return bool(counts.max() >= _LOPSIDED * counts.min())


@dataclass(frozen=True)
class Classification:
    """The loss, the link, the decision and the metrics of choosing one class for each text."""

    labels: tuple[str, ...]  # with two classes, the positive one is second
    metric: Metric = "accuracy"
    shares: tuple[float, ...] | None = None  # of the training rows
    weights: tuple[float, ...] | None = None  # the decision takes the most probability times these
    threshold: float | None = None  # replaces the weights: the second class from there up

    @classmethod
    def of(
        cls,
        labels: tuple[str, ...],
        targets: Targets,
        metric: Metric | None = None,
        threshold: float | None = None,
    ) -> Self:
        """The task for these training targets. Without a metric, it takes one that suits them."""
        if threshold is not None and len(labels) != 2:
            raise UserError(
                f"A threshold needs two classes, and the data has {len(labels)}. "
                "Set threshold=null."
            )
        counts = cls(labels).counts(targets).clip(0.5)  # a fold may lack a rare class
        metric = metric or ("macro_f1" if is_lopsided(counts) else "accuracy")
        shares = counts / counts.sum()
        weights = _decision_weights(metric, shares)
        return cls(labels, metric, tuple(shares.tolist()), tuple(weights.tolist()), threshold)

    # Targets

    def classes(self, targets: Targets) -> NDArray[np.int64]:
        """Each row's class; of a soft target, the most probable one."""
        return targets if targets.ndim == 1 else targets.argmax(axis=1)

    def distributions(self, targets: Targets) -> Floats:
        """Each row's shares of the classes."""
        return np.eye(len(self.labels))[targets] if targets.ndim == 1 else targets

    def counts(self, targets: Targets) -> Floats:
        """How many rows each class has."""
        if targets.ndim == 1:
            return np.bincount(targets, minlength=len(self.labels)).astype(np.float64)
        return targets.sum(axis=0, dtype=np.float64)

    # Learning

    def class_weights(self, setting: ClassWeights) -> Floats:
        """What a row of each class weighs in the loss. By default, what it does in the decision."""
        shares = np.array(self.shares)
        weights = 1 / shares if setting == "balanced" else np.array(self.weights)
        if setting == "none" or np.ptp(weights) == 0:
            return np.ones(len(shares))
        return weights / (weights @ shares)

    def losses(self, logits: Any, targets: Any, class_weights: Any = None) -> Any:
        """The cross-entropy of each row, for torch tensors."""
        logs = logits.float().log_softmax(1) if logits.element_size() < 4 else logits.log_softmax(1)
        logs = logs if class_weights is None else logs * class_weights
        return -(
            logs.gather(1, targets[:, None])[:, 0] if targets.ndim == 1 else (logs * targets).sum(1)
        )

    def calibrate(self, outputs: Outputs, held: HeldOut) -> Calibration:
        """Fit a calibration to a classifier's outputs for rows that it did not learn from."""
        firsts = np.unique(held.copies, return_index=True)[1]  # a copy is no further evidence
        used = firsts[outputs.known[firsts]]
        shares, doubt = np.array(self.shares), _DOUBT
        if held.by_proxy:  # few rows tell little of the shares either: Laplace's rule of succession
            shares, doubt = (shares * len(used) + 1) / (len(used) + len(shares)), _DOUBT_OF_PROXIES
        wanted = self.distributions(held.targets[used])
        return calibrate(outputs.logits[used], wanted, shares, doubt)

    def cross_fit(self, outputs: Outputs, held: HeldOut) -> Floats:
        """Each row's calibrated logits, under a calibration that was fitted without that row."""
        logits = np.empty(outputs.logits.shape)
        for own in self.folds(held):
            calibration = self.calibrate(outputs.take(~own), held.take(~own))
            logits[own] = self.calibrated(outputs.take(own), calibration)
        return logits

    def rank(self, outputs: Outputs, targets: Targets) -> dict[Metric, float]:
        """The metrics by which epochs compete: those that the finished model would record."""
        predicted = self.decide(self.probabilities(self.cross_fit(outputs, HeldOut.apart(targets))))
        confusion = confusion_matrix(self.classes(targets), predicted, len(self.labels))
        return {name: float(value) for name, value in metrics_from_confusion(confusion).items()}

    def tolerance(self, targets: Targets) -> float:
        """By how much one row of the rarest class moves the metric; 0 where all rows count alike.

        With five such rows, an epoch that leads by less owes its lead to chance.
        """
        counts = self.counts(targets)
        present = counts[counts > 0]
        return 0.0 if self.metric == "accuracy" else float(1 / (len(present) * present.min()))

    def folds(self, held: HeldOut) -> list[NDArray[np.bool_]]:
        """Masks that part held-out rows into stratified folds."""
        folds = splits.draw(held.copies, self.classes(held.targets), [1] * _FOLDS, seed=0)
        return [folds == fold for fold in np.unique(folds)]

    # Answering

    def calibrated(self, outputs: Outputs, calibration: Calibration) -> Floats:
        """Calibrated logits. A text without a known token gets the classes' shares."""
        logits = calibration(outputs.logits)
        if self.shares:
            logits[~outputs.known] = np.log(self.shares)
        return logits

    def probabilities(self, logits: Floats) -> Floats:
        """The link from calibrated logits."""
        return softmax(logits)

    def decide(self, probabilities: NDArray[Any]) -> NDArray[np.int64]:
        """The class to answer for each row."""
        if self.threshold is not None:
            return (probabilities[:, 1] >= self.threshold).astype(np.int64)
        return (probabilities * np.array(self.weights or 1.0)).argmax(axis=1)

    def answer(self, held: HeldOut, logits: Floats) -> Predictions:
        """The predictions for labelled rows, from their calibrated logits."""
        probabilities, truth = self.probabilities(logits), self.classes(held.targets)
        predicted = self.decide(probabilities)
        return Predictions(held.ids, truth, predicted, probabilities, copies=held.copies)

    def score(self, answers: Predictions) -> dict[str, Any]:
        """All scores, as they stand under `metrics.val` and `metrics.test` in a record."""
        from sentiment_lab.scoring.scores import score  # SciPy is too slow to import for `predict`

        return score(self.labels, answers)


def _decision_weights(metric: Metric, shares: Floats) -> Floats:
    """A rule that needs no held-out rows, of which a rare class has too few to tune anything.

    Recall is best if the classes count as equally common, and F1 about halfway to that.
    """
    binary = len(shares) == 2
    if metric == "macro_recall" or (metric == "recall" and not binary):
        return shares**-0.999  # just short of a tie between all classes for a blank text
    if metric == "macro_f1" or (metric == "f1" and (not binary or shares[1] < shares[0])):
        return shares**-0.5
    return np.ones(len(shares))
