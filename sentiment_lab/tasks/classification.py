"""One class for each text."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.targets import Targets
from sentiment_lab.errors import UserError
from sentiment_lab.models.classifier import Outputs
from sentiment_lab.scoring.metrics import METRICS, Metric
from sentiment_lab.scoring.predictions import confidence
from sentiment_lab.tasks.calibration import Calibration, Floats, calibrate, softmax
from sentiment_lab.tasks.held_out import HeldOut
from sentiment_lab.tasks.task import ClassWeights, Task

if TYPE_CHECKING:
    from sentiment_lab.models.graphs.graph import Graph, Output

_LOPSIDED = 3  # times the rows of another class
# In rows. Logits that come from other models than the one calibrated deserve more of it.
_DOUBT, _DOUBT_OF_PROXIES = 3, 40


@dataclass(frozen=True)
class Classification(Task):
    """A softmax under the cross-entropy. It answers the most probability times `weights`."""

    kind: ClassVar[str] = "classes"
    metrics: ClassVar[tuple[Metric, ...]] = METRICS

    def serving(self, metric: Metric | None, threshold: float | None = None) -> Self:
        if threshold is not None and len(self.labels) != 2:
            raise UserError(
                f"A threshold needs two classes, and the data has {len(self.labels)}. "
                "Set threshold=null."
            )
        task = super().serving(metric, threshold)
        weights = _decision_weights(task.metric, np.array(self.shares))
        return replace(task, weights=tuple(weights.tolist()))

    def _shares(self, targets: Targets) -> tuple[float, ...]:
        counts = self.counts(targets).clip(0.5)  # a fold may lack a rare class
        return tuple((counts / counts.sum()).tolist())

    def _usual_metric(self) -> Metric:
        return "macro_f1" if is_lopsided(np.array(self.shares)) else "accuracy"

    def classes(self, targets: Targets) -> NDArray[np.int64]:
        return targets if targets.ndim == 1 else targets.argmax(axis=1)

    def class_weights(self, setting: ClassWeights) -> Floats:
        """By default, what it does in the decision."""
        shares = np.array(self.shares)
        weights = 1 / shares if setting == "balanced" else np.array(self.weights)
        if setting == "none" or np.ptp(weights) == 0:
            return np.ones(len(shares))
        return weights / (weights @ shares)

    def losses(self, logits: Any, targets: Any, class_weights: Any = None) -> Any:
        logs = logits.float().log_softmax(1) if logits.element_size() < 4 else logits.log_softmax(1)
        logs = logs if class_weights is None else logs * class_weights
        return -(
            logs.gather(1, targets[:, None])[:, 0] if targets.ndim == 1 else (logs * targets).sum(1)
        )

    def row_weights(self, targets: Any, class_weights: Any) -> Any:
        return class_weights[targets] if targets.ndim == 1 else targets @ class_weights

    def log_partition(self, logits: Floats) -> Floats:
        return np.logaddexp.reduce(logits, axis=1)

    def calibrate(self, outputs: Outputs, held: HeldOut) -> Calibration:
        used, shares, doubt = held.evidence(outputs.known), np.array(self.shares), _DOUBT
        if held.by_proxy:  # few rows tell little of the shares either: Laplace's rule of succession
            shares, doubt = (shares * len(used) + 1) / (len(used) + len(shares)), _DOUBT_OF_PROXIES
        wanted = self.distributions(held.targets[used])
        return calibrate(outputs.logits[used], wanted, shares, doubt)

    def probabilities(self, logits: Floats) -> Floats:
        return softmax(logits)

    def logits(self, probabilities: NDArray[Any]) -> Floats:
        return np.log(probabilities.astype(np.float64).clip(1e-38))

    def log_odds(self, logits: Floats, label: int) -> Floats:
        return logits[:, label] - self.log_partition(np.delete(logits, label, axis=1))

    def decide(self, probabilities: NDArray[Any]) -> NDArray[np.int64]:
        if self.threshold is not None:
            return (probabilities[:, 1] >= self.threshold).astype(np.int64)
        return (probabilities * np.array(self.weights or 1.0)).argmax(axis=1)

    def graph(self, graph: "Graph", logits: str) -> dict[str, "Output"]:
        probabilities = graph.Softmax(logits, axis=1)
        return {
            "probabilities": (probabilities, np.float32, [len(self.labels)]),
            "label": (self._decision_graph(graph, probabilities), np.int64, []),
        }

    def _decision_graph(self, graph: "Graph", probabilities: str) -> str:
        if self.threshold is not None:
            return graph.GreaterOrEqual(
                graph.Gather(probabilities, 1, axis=1), float(self.threshold)
            )
        return graph.ArgMax(graph.Mul(probabilities, self.weights or 1.0), axis=1, keepdims=0)

    def leading(self, probabilities: NDArray[Any]) -> NDArray[np.int64]:
        return self.decide(probabilities)

    def fields(
        self, probabilities: NDArray[Any], sure: float | None = None
    ) -> dict[str, list[Any]]:
        chosen = self.decide(probabilities)
        names = np.array(self.labels, object)[chosen]
        names[confidence(probabilities, chosen) < (sure or 0)] = None
        return {"label": names.tolist()}


def is_lopsided(shares: NDArray[Any]) -> bool:
    """Whether accuracy would reward a model for ignoring a class, given each class's rows."""
    return bool(shares.max() >= (_LOPSIDED - 1e-9) * shares.min())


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
