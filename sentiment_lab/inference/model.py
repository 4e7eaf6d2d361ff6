"""A model as it ships: a classifier, its label names and its calibration."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NotRequired

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypedDict  # before Python 3.12, pydantic reads only this one

from sentiment_lab.cache import digest_file
from sentiment_lab.data.readers.batch import as_text
from sentiment_lab.data.schema import InputSchema
from sentiment_lab.errors import UserError
from sentiment_lab.files import atomic, read_json, write_json
from sentiment_lab.inference.explanation import Influence, weigh, word_spans
from sentiment_lab.inference.upgrade import upgrade_manifest
from sentiment_lab.migrations import FORMAT, format_of
from sentiment_lab.models.classifier import Classifier
from sentiment_lab.registry import find_kind, kind_of
from sentiment_lab.scoring.metrics import decide
from sentiment_lab.tasks.calibration import softmax

MODEL_FOLDER = "model"
MANIFEST_FILE = "manifest.json"

_TEXTS_AT_ONCE = 50_000


class Prediction(TypedDict):
    text: str
    label: str
    probabilities: dict[str, float]
    explanation: NotRequired[list[Influence]]


@dataclass(frozen=True)
class Model:
    classifier: Classifier = field(repr=False)
    labels: tuple[str, ...]
    temperature: float = 1.0
    threshold: float | None = None
    schema: InputSchema = field(default_factory=InputSchema)
    folder: Path | None = None  # where it was loaded from

    def logits(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """`(texts, labels)`, calibrated."""
        logits = np.empty((len(texts), len(self.labels)))
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            block = slice(start, start + _TEXTS_AT_ONCE)
            logits[block] = self.classifier.logits(texts[block])
        return logits / self.temperature

    def probabilities(self, texts: str | Iterable[str | None]) -> NDArray[np.float64]:
        return softmax(self.logits(_as_strings(texts)))

    def predict(self, texts: str | Iterable[str | None], explain: bool = False) -> list[Prediction]:
        """One prediction for each text of a list or a Series, in order. Missing ones are blank."""
        strings = _as_strings(texts)
        probabilities = softmax(self.logits(strings))
        chosen = decide(probabilities, self.threshold).tolist()
        predictions: list[Prediction] = [
            {
                "text": text,
                "label": self.labels[label],
                "probabilities": dict(zip(self.labels, row, strict=True)),
            }
            for text, label, row in zip(strings, chosen, probabilities.tolist(), strict=True)
        ]
        if explain:
            for prediction, text, label in zip(predictions, strings, chosen, strict=True):
                spans = word_spans(self.classifier, text)
                prediction["explanation"] = weigh(self.logits, text, spans, label)
        return predictions

    def save(self, folder: Path) -> None:
        with atomic(folder) as draft:
            draft.mkdir()
            settings = self.classifier.save(draft)
            files = sorted(filter(Path.is_file, draft.iterdir()))  # folders check themselves
            manifest = {
                "format": FORMAT,
                "labels": self.labels,
                "temperature": self.temperature,
                "threshold": self.threshold,
                "schema": asdict(self.schema),
                "classifier": {"kind": kind_of(type(self.classifier)), "settings": settings},
                "checksums": {path.name: digest_file(path) for path in files},
            }
            write_json(draft / MANIFEST_FILE, manifest)

    def calibrated(self, temperature: float) -> "Model":
        """The same saved model with this temperature, in its folder too."""
        assert self.folder is not None
        manifest = self.folder / MANIFEST_FILE
        write_json(manifest, read_json(manifest) | {"temperature": temperature})
        return replace(self, temperature=temperature)

    @classmethod
    def load(cls, folder: Path, allow_code: Path | None = None) -> "Model":
        try:
            manifest = read_json(folder / MANIFEST_FILE)
            if format_of(manifest, folder / MANIFEST_FILE) < FORMAT:
                manifest = upgrade_manifest(manifest, folder)
            for name, checksum in manifest["checksums"].items():
                if digest_file(folder / Path(name).name) != checksum:
                    raise ValueError(f"{name} has changed since it was saved")
            saved = manifest["classifier"]
            model = cls(
                find_kind(saved["kind"], allow_code).load(folder, saved["settings"], allow_code),
                tuple(manifest["labels"]),
                manifest["temperature"],
                manifest["threshold"],
                InputSchema(**manifest["schema"]),
                folder,
            )
            # Parts that do not fit together should fail here, and not on some later text.
            probe = model.probabilities(["a first text"])
            if not (np.isfinite(probe).all() and model.temperature > 0):
                raise ValueError("its answers are not probabilities")
            decide(probe, model.threshold)
            return model
        except UserError:
            raise
        except Exception as error:  # damage can surface as almost any error
            raise UserError(
                f"The model in '{folder}' is damaged or incomplete ({type(error).__name__}: "
                f"{error}). Copy the whole folder again, or repeat the run."
            ) from error


def _as_strings(texts: Any) -> list[str]:
    if isinstance(texts, str | bytes):
        return [as_text(texts)]
    if isinstance(texts, Mapping) or getattr(texts, "ndim", 1) > 1:  # it would yield its keys
        raise UserError(
            f"A model takes a string, a list or a Series, and got a {type(texts).__name__}. "
            "Pass the column of texts, as in predict(table['text'])."
        )
    # pandas' NA refuses to be compared, and is not worth importing pandas for.
    return ["" if type(text).__name__ == "NAType" else as_text(text) for text in texts]
