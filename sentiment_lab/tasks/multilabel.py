"""Any number of labels for each text: a question of yes or no for every label."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.targets import Targets
from sentiment_lab.models.classifier import Outputs
from sentiment_lab.scoring.metrics import METRICS, MICRO_METRICS, Metric
from sentiment_lab.scoring.predictions import confidence
from sentiment_lab.tasks.calibration import Calibration, Floats
from sentiment_lab.tasks.classification import Classification
from sentiment_lab.tasks.held_out import HeldOut
from sentiment_lab.tasks.task import ClassWeights, Linear, Solver, Task

if TYPE_CHECKING:
    from sentiment_lab.models.graphs.graph import Graph, Output

_LEAST_THRESHOLD = 0.05


@dataclass(frozen=True)
class MultiLabel(Task):
    """A sigmoid for each label, with a calibration and a threshold of its own."""

    thresholds: tuple[float, ...] | None = None  # None until held-out rows have chosen them

    kind: ClassVar[str] = "labels"
    metrics: ClassVar[tuple[Metric, ...]] = (*METRICS, *MICRO_METRICS)

    def _shares(self, targets: Targets) -> tuple[float, ...]:
        return tuple(((self.counts(targets) + 0.5) / (len(targets) + 1)).tolist())

    def _usual_metric(self) -> Metric:
        return "macro_f1"

    def _question(self, label: int) -> Classification:
        """Whether a text has that label."""
        assert self.shares
        share = self.shares[label]
        return Classification(("no", "yes"), shares=(1 - share, share)).serving("f1")

    def classes(self, targets: Targets) -> NDArray[np.bool_]:
        return targets >= 0.5

    def choices(self, probabilities: NDArray[Any]) -> Floats:
        return np.stack([1 - probabilities, probabilities], axis=2)

    def class_weights(self, setting: ClassWeights) -> Floats:
        """Of a row that has the label, against one that has not. By default, half balanced."""
        odds = 1 / np.array(self.shares) - 1
        return odds ** {"balanced": 1, None: 0.5, "none": 0}[setting]

    def losses(self, logits: Any, targets: Any, class_weights: Any = None) -> Any:
        from torch.nn.functional import binary_cross_entropy_with_logits

        logits = logits.float() if logits.element_size() < 4 else logits
        return binary_cross_entropy_with_logits(
            logits, targets.to(logits.dtype), reduction="none", pos_weight=class_weights
        ).sum(1)

    def row_weights(self, targets: Any, class_weights: Any) -> Any:
        return 1 + (targets * (class_weights - 1)).mean(1)

    def log_partition(self, logits: Floats) -> Floats:
        return np.logaddexp(0, logits).sum(axis=1)

    def comparable(self, counts: NDArray[Any]) -> NDArray[Any]:
        """The rest outnumbers a label by far, so every rare word would seem to speak for it."""
        totals = counts.sum(axis=1, keepdims=True).clip(1)
        return counts * (totals.min() / totals)

    def solve(self, solver: Solver, targets: Targets) -> Linear:
        """A model for each label, side by side. One that every row has, or none, gets its share."""
        flags, found = self.classes(targets), {}
        for label in np.flatnonzero(flags.any(axis=0) & ~flags.all(axis=0)).tolist():
            weights, bias = solver(self._question(label), flags[:, label].astype(np.int64))
            found[label] = np.append(weights[:, 1] - weights[:, 0], bias[1] - bias[0])
        solved = np.stack(list(found.values()), axis=1)
        both = np.zeros((len(solved), len(self.labels)), solved.dtype)
        both[-1] = self.logits(np.array(self.shares))
        both[:, list(found)] = solved
        return both[:-1], both[-1]

    def calibrate(self, outputs: Outputs, held: HeldOut) -> Calibration:
        found, flags = [], self.classes(held.targets).astype(np.int64)
        for label, logits in enumerate(outputs.logits.T):
            own = Outputs(np.stack([np.zeros_like(logits), logits]).T, outputs.known)
            found.append(
                self._question(label).calibrate(own, replace(held, targets=flags[:, label]))
            )
        biases = (each.bias[1] - each.bias[0] if each.bias else 0.0 for each in found)
        return Calibration(tuple(float(np.mean(each.temperature)) for each in found), tuple(biases))

    def _tuned(self, probabilities: Floats, targets: Targets) -> Self:
        if self.metric in ("accuracy", "precision", "micro_precision") or not len(targets):
            return self
        if self.metric in MICRO_METRICS:  # where all answers count alike, one threshold is best
            shared = _best_threshold(probabilities.ravel(), targets.ravel())
            return replace(self, thresholds=(shared,) * len(self.labels))
        best = list(map(_best_threshold, probabilities.T, targets.T))
        # For a label that the model cannot rank, the best F1 is to give it to every text.
        # So it stays above the share, which is what a blank text gets.
        least = np.clip(1.001 * np.array(self.shares), _LEAST_THRESHOLD, 0.5)
        return replace(self, thresholds=tuple(np.maximum(best, least).tolist()))

    def probabilities(self, logits: Floats) -> Floats:
        return 1 / (1 + np.exp(-logits.clip(-80)))

    def logits(self, probabilities: NDArray[Any]) -> Floats:
        inside = probabilities.astype(np.float64).clip(1e-38, 1 - 1e-7)
        return np.log(inside) - np.log1p(-inside)

    def log_odds(self, logits: Floats, label: int) -> Floats:
        return logits[:, label]

    def decide(self, probabilities: NDArray[Any]) -> NDArray[np.bool_]:
        return probabilities >= self._cuts()

    def graph(self, graph: "Graph", logits: str) -> dict[str, "Output"]:
        probabilities, shape = graph.Sigmoid(logits), [len(self.labels)]
        return {
            "probabilities": (probabilities, np.float32, shape),
            "labels": (graph.GreaterOrEqual(probabilities, self._cuts()), np.bool_, shape),
        }

    def _cuts(self) -> Floats:
        own = self.thresholds if self.threshold is None else self.threshold
        return np.array(0.5 if own is None else own, np.float64)

    def _leanings(self) -> Floats:
        return np.stack([self._cuts(), 1 - self._cuts()], axis=-1)

    def leading(self, probabilities: NDArray[Any]) -> NDArray[np.int64]:
        return (probabilities + self.decide(probabilities)).argmax(axis=1)

    def fields(
        self, probabilities: NDArray[Any], sure: float | None = None
    ) -> dict[str, list[Any]]:
        chosen = self.decide(probabilities)
        answered = confidence(probabilities, chosen) >= (sure or 0)
        rows = zip(chosen.tolist(), answered.tolist(), strict=True)
        return {"labels": [list(compress(self.labels, row)) if ok else None for row, ok in rows]}


def _best_threshold(probabilities: Floats, wanted: Targets) -> float:
    """For calibrated probabilities, half of the best F1 that any threshold gives (Lipton, 2014).

    That F1 is far steadier than the place where it is reached. Each row counts half by its label
    and half by its probability, which steadies it further where a label has few rows.
    """
    order = np.argsort(-probabilities)
    hits = np.cumsum((probabilities + wanted)[order] / 2)
    return float((hits / (np.arange(1, len(hits) + 1) + hits[-1])).max())
