"""Several models as one: a weighted sum of their calibrated logits."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from sentiment_lab.inference.model import Model
from sentiment_lab.models.classifier import Logits


@dataclass
class Ensemble:
    members: list[Model]
    weights: list[float]
    bias: list[float]  # for each class

    @property
    def parameters(self) -> int:
        return sum(member.classifier.parameters for member in self.members)

    def logits(self, texts: Sequence[str]) -> Logits:
        pairs = zip(self.members, self.weights, strict=True)
        votes = sum(weight * member.logits(texts) for member, weight in pairs)
        return np.add(votes, self.bias, dtype=np.float32)

    def save(self, folder: Path) -> dict[str, Any]:
        """Each member is a whole saved model, in a folder of its own."""
        for number, member in enumerate(self.members, 1):
            assert member.folder is not None
            shutil.copytree(member.folder, folder / str(number))
        return {"weights": self.weights, "bias": self.bias}

    @classmethod
    def load(cls, folder: Path, settings: dict[str, Any], allow_code: Path | None) -> Self:
        numbers = range(1, len(settings["weights"]) + 1)
        return cls([Model.load(folder / str(number), allow_code) for number in numbers], **settings)
