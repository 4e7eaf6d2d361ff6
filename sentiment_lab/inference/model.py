"""A model as it ships: a classifier, its label names and its calibration."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.errors import UserError
from sentiment_lab.files import atomic, read_json, write_json
from sentiment_lab.models.classifier import Classifier
from sentiment_lab.parts import find_kind, kind_of
from sentiment_lab.runs.scores import decide

FORMAT = 1
MODEL_FOLDER = "model"
MANIFEST_FILE = "manifest.json"

_TEXTS_AT_ONCE = 50_000


class Prediction(TypedDict):
    text: str
    label: str
    probabilities: dict[str, float]


@dataclass(frozen=True)
class Model:
    classifier: Classifier
    labels: tuple[str, ...]
    temperature: float = 1.0
    threshold: float | None = None

    def probabilities(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """`(texts, labels)`, calibrated."""
        logits = np.empty((len(texts), len(self.labels)))
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            block = slice(start, start + _TEXTS_AT_ONCE)
            logits[block] = self.classifier.logits(texts[block])
        return softmax(logits / self.temperature)

    def predict(self, texts: str | Iterable[str]) -> list[Prediction]:
        """One prediction per text, in order."""
        texts = [texts] if isinstance(texts, str) else list(texts)
        probabilities = self.probabilities(texts)
        chosen = decide(probabilities, self.threshold).tolist()
        return [
            {
                "text": text,
                "label": self.labels[label],
                "probabilities": dict(zip(self.labels, row, strict=True)),
            }
            for text, label, row in zip(texts, chosen, probabilities.tolist(), strict=True)
        ]

    def save(self, folder: Path) -> None:
        with atomic(folder) as draft:
            draft.mkdir()
            settings = self.classifier.save(draft)
            manifest = {
                "format": FORMAT,
                "labels": self.labels,
                "temperature": self.temperature,
                "threshold": self.threshold,
                "classifier": {"kind": kind_of(type(self.classifier)), "settings": settings},
            }
            write_json(draft / MANIFEST_FILE, manifest)

    @classmethod
    def load(cls, folder: Path, allow_code: Path | None = None) -> "Model":
        try:
            manifest = read_json(folder / MANIFEST_FILE)
            if manifest["format"] > FORMAT:
                raise UserError(
                    f"The model in '{folder}' has format {manifest['format']}, and this version "
                    f"reads up to {FORMAT}. Upgrade sentiment_lab."
                )
            saved = manifest["classifier"]
            return cls(
                find_kind(saved["kind"], allow_code).load(folder, saved["settings"], allow_code),
                tuple(manifest["labels"]),
                manifest["temperature"],
                manifest["threshold"],
            )
        except UserError:
            raise
        except Exception as error:  # damage can surface as almost any error
            raise UserError(
                f"The model in '{folder}' is damaged or incomplete ({type(error).__name__}: "
                f"{error}). Copy the whole folder again, or repeat the run."
            ) from error


def softmax(logits: NDArray[Any]) -> NDArray[Any]:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)
