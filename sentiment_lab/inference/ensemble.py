"""Several models as one: a weighted sum of their calibrated logits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from sentiment_lab.inference.export.graphs import calibrated, pruned
from sentiment_lab.inference.model import Model
from sentiment_lab.models.classifier import Outputs
from sentiment_lab.models.devices import Movable

if TYPE_CHECKING:
    from sentiment_lab.models.graphs.graph import Graph


@dataclass
class Ensemble:
    """A classifier whose members are whole models."""

    members: list[Model]
    weights: list[float]
    bias: list[float]  # for each class

    @property
    def parameters(self) -> int:
        return sum(member.classifier.parameters for member in self.members)

    def move(self, wanted: str | None) -> bool:
        """Each member goes where the request takes a model of its size."""
        classifiers = (member.classifier for member in self.members)
        return sum(each.move(wanted) for each in classifiers if isinstance(each, Movable)) > 0

    def outputs(self, texts: Sequence[str]) -> Outputs:
        logits = np.tile(np.array(self.bias), (len(texts), 1))
        known = np.zeros(len(texts), bool)
        for member, weight in zip(self.members, self.weights, strict=True):
            own = member.classifier.outputs(texts)
            logits += weight * member.task.calibrated(own, member.calibration)
            known |= own.known
        return Outputs(logits.astype(np.float32), known)

    def graph(self, graph: "Graph") -> tuple[str, str]:
        """As `Exportable` has it. Members that read texts alike share their inputs."""
        logits, known = graph.name(np.array(self.bias, np.float64)), graph.name(False)
        for member, weight in zip(self.members, self.weights, strict=True):
            own, knows = calibrated(graph, member)
            logits, known = graph.Add(logits, graph.Mul(own, float(weight))), graph.Or(known, knows)
        return logits, known

    def pruned(self, texts: Sequence[str]) -> Self:
        """As `Prunable` has it."""
        return replace(self, members=[pruned(member, texts) for member in self.members])

    def save(self, folder: Path) -> dict[str, Any]:
        """Each member is a whole saved model, in a folder of its own."""
        for number, member in enumerate(self.members, 1):
            member.save(folder / str(number))
        return {"weights": self.weights, "bias": self.bias}

    @classmethod
    def load(cls, folder: Path, settings: dict[str, Any], allow_code: Path | None) -> Self:
        numbers = range(1, len(settings["weights"]) + 1)
        return cls([Model.load(folder / str(number), allow_code) for number in numbers], **settings)
