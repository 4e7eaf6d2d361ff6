"""Classes in an order, such as stars: a near miss is better than a far one."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.targets import Targets
from sentiment_lab.scoring.metrics import METRICS, RATING_METRICS, Metric, cell_scores, goodness
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.tasks.calibration import Floats
from sentiment_lab.tasks.classification import Classification
from sentiment_lab.tasks.held_out import HeldOut
from sentiment_lab.tasks.task import Linear, Solver

if TYPE_CHECKING:
    from sentiment_lab.models.graphs.graph import Graph

_MOST_STRETCH = 3.0
_BLUR = 0.3  # of the whole scale, so that three classes hardly blur at all
_FEW_ROWS = 1_000  # beyond these the blur narrows, since each class can speak for itself


@dataclass(frozen=True)
class Rating(Classification):
    """Learns as a classification does, and decides by what each mistake would cost."""

    ratings: tuple[float, ...] = ()  # the value of each label, ascending
    # For kappa. Expected ratings huddle in the middle, and it wants them as spread as true ones.
    stretch: float = 1.0

    kind: ClassVar[str] = "ratings"
    metrics: ClassVar[tuple[Metric, ...]] = (*METRICS, *RATING_METRICS)

    def among(self, some: NDArray[np.int64], targets: Targets) -> tuple[Self, Targets]:
        task, fewer = super().among(some, targets)
        return replace(task, ratings=tuple(self.ratings[at] for at in some)), fewer

    def blurred(self, distributions: Floats) -> Floats:
        """A row of four stars says something of three and five too."""
        distances = cell_scores("mae", self.ratings) / np.ptp(self.ratings)
        width = _BLUR * min(_FEW_ROWS / len(distributions), 1) ** 0.2
        likeness = np.exp(-((distances / width) ** 2))
        return distributions @ (likeness / likeness.sum(axis=1, keepdims=True))

    def steadied(self, directions: Floats) -> Floats:
        """Halfway to weights that only rise or fall with the rating."""
        trend = np.array(self.ratings) - np.mean(self.ratings)
        return (directions + np.outer(directions @ trend, trend) / (trend @ trend)) / 2

    def solve(self, solver: Solver, targets: Targets) -> Linear:
        """A solver learns each class apart. For a metric of distance, they share their evidence."""
        weights, bias = super().solve(solver, targets)
        return self.steadied(weights) if self.metric in RATING_METRICS else weights, bias

    def _tuned(self, probabilities: Floats, targets: Targets) -> Self:
        if self.metric != "kappa" or len(targets) < 2:
            return self
        expected = probabilities @ np.arange(len(self.labels))
        stretch = self.classes(targets).std() / max(expected.std(), 1e-9)
        return replace(self, stretch=float(np.clip(stretch, 1, _MOST_STRETCH)))

    def decide(self, probabilities: NDArray[Any]) -> NDArray[np.int64]:
        if self.metric not in RATING_METRICS:
            return super().decide(probabilities)
        if self.metric == "kappa":
            steps = np.arange(len(self.labels))
            usual = np.array(self.shares) @ steps
            stretched = usual + self.stretch * (probabilities @ steps - usual)
            return stretched.round().clip(0, steps[-1]).astype(np.int64)
        gains = probabilities @ cell_scores(self.metric, self.ratings)
        return goodness(self.metric, gains).argmax(axis=1)

    def _decision_graph(self, graph: "Graph", probabilities: str) -> str:
        if self.metric not in RATING_METRICS:
            return super()._decision_graph(graph, probabilities)
        if self.metric == "kappa":
            steps = np.arange(len(self.labels), dtype=np.float64)
            usual = np.array(self.shares) @ steps
            stretched = graph.MatMul(probabilities, usual + self.stretch * (steps - usual))
            return graph.Clip(graph.Round(stretched), 0.0, steps[-1])
        gains = goodness(self.metric, cell_scores(self.metric, self.ratings).astype(np.float64))
        return graph.ArgMax(graph.MatMul(probabilities, gains), axis=1, keepdims=0)

    def fields(
        self, probabilities: NDArray[Any], sure: float | None = None
    ) -> dict[str, list[Any]]:
        expected = probabilities @ np.array(self.ratings)
        return super().fields(probabilities, sure) | {"score": expected.tolist()}

    def answer(self, held: HeldOut, logits: Floats) -> Predictions:
        return replace(super().answer(held, logits), ratings=self.ratings)
