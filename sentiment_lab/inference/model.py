"""A model as it ships: a classifier with its task, its calibration and its input schema."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from itertools import repeat
from pathlib import Path
from typing import Any, NotRequired

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypedDict  # before Python 3.12, pydantic reads only this one

from sentiment_lab.cache import digest_file
from sentiment_lab.data.corpus import Split
from sentiment_lab.data.readers.cells import as_text
from sentiment_lab.data.schema import InputSchema
from sentiment_lab.errors import UserError
from sentiment_lab.files import atomic, read_json, write_json
from sentiment_lab.inference.explanation import Influence, explanations
from sentiment_lab.inference.upgrade import upgrade_manifest
from sentiment_lab.migrations import FORMAT, format_of
from sentiment_lab.models.classifier import Classifier
from sentiment_lab.models.devices import Movable, check_name
from sentiment_lab.registry import find_kind, kind_of
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.tasks.calibration import Calibration
from sentiment_lab.tasks.classification import Classification
from sentiment_lab.tasks.held_out import HeldOut
from sentiment_lab.tasks.kinds import KINDS
from sentiment_lab.tasks.task import Task
from sentiment_lab.terminal import say

MODEL_FOLDER = "model"
MANIFEST_FILE = "manifest.json"

_TEXTS_AT_ONCE = 50_000
_PROBE = "a first text"


class Prediction(TypedDict):
    """The answer for one text."""

    text: str
    # Each of these two is None if the model is less sure than it was told to be.
    label: NotRequired[Any]  # a class's name
    labels: NotRequired[list[str] | None]  # in its place, for multi-label data
    score: NotRequired[float]  # for ratings, the expected one
    probabilities: dict[str, float]
    explanation: NotRequired[list[Influence]]
    explained: NotRequired[str]  # the label that the explanation is about


@dataclass(frozen=True)
class Model:
    """Labels texts. `sentiment_lab.load` returns one."""

    classifier: Classifier = field(repr=False)
    task: Task
    calibration: Calibration = field(default_factory=Calibration)
    schema: InputSchema = field(default_factory=InputSchema)
    folder: Path | None = None  # where it was loaded from
    sure: float | None = None  # `predict` gives no label whose probability is below this

    @property
    def labels(self) -> tuple[str, ...]:
        """The names of the classes, in the order of the probabilities."""
        return self.task.labels

    def logits(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """`(texts, labels)`, calibrated."""
        logits = np.empty((len(texts), len(self.labels)))
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            block = slice(start, start + _TEXTS_AT_ONCE)
            outputs = self.classifier.outputs(texts[block])
            logits[block] = self.task.calibrated(outputs, self.calibration)
        return logits

    def probabilities(self, texts: str | Iterable[str | None]) -> NDArray[np.float64]:
        """`(texts, labels)`, for a string, a list or a Series."""
        return self.task.probabilities(self.logits(as_strings(texts)))

    def answer(self, rows: Split) -> Predictions:
        """Its predictions for labelled rows, ready to be scored."""
        return self.task.answer(HeldOut.of(rows), self.logits(rows.texts))

    def predict(self, texts: str | Iterable[str | None], explain: bool = False) -> list[Prediction]:
        """One prediction for each text of a list or a Series, in order. Missing ones are blank."""
        strings = as_strings(texts)
        probabilities = self.task.probabilities(self.logits(strings))
        columns = {"text": strings, **self.task.fields(probabilities, self.sure)}
        columns["probabilities"] = _as_dicts(self.labels, probabilities.tolist())
        if explain and strings:
            leading = self.task.leading(probabilities).tolist()
            columns["explanation"] = explanations(self.classifier, self._log_odds, strings, leading)
            columns["explained"] = [self.labels[label] for label in leading]
        return _as_dicts(list(columns), zip(*columns.values(), strict=True))

    def _log_odds(self, texts: list[str], labels: NDArray[np.int64]) -> NDArray[np.float64]:
        logits, odds = self.logits(texts), np.empty(len(texts))
        for label in set(labels.tolist()):
            odds[labels == label] = self.task.log_odds(logits[labels == label], label)
        return odds

    def evaluate(
        self, texts: Iterable[str | None], labels: Iterable[Any], all_rows: bool = False
    ) -> dict[str, Any]:
        """The scores on labelled texts, under the keys of a record's `metrics.test`.

        Rows without a text or a label are left out, and unless `all_rows`, so are those that the
        model trained on. A row of multi-label data has a list of labels.
        """
        from sentiment_lab.inference.evaluation import labelled_rows, unseen_rows

        cells = [list(own) if isinstance(own, tuple | set | np.ndarray) else own for own in labels]
        rows = labelled_rows(as_strings(texts), as_strings(cells), self.task, self.schema)
        if not all_rows:
            rows = unseen_rows(rows, self.folder, "all_rows=True")[0]
        return self.task.score(self.answer(rows))

    def save(self, folder: Path) -> None:
        """Write it into a new or empty folder, which appears only when it is complete."""
        with atomic(folder) as draft:
            draft.mkdir()
            settings = self.classifier.save(draft)
            files = sorted(filter(Path.is_file, draft.iterdir()))  # folders check themselves
            manifest = {
                "format": FORMAT,
                "task": self.task.kind,
                **asdict(self.task),
                **asdict(self.calibration),
                "schema": asdict(self.schema),
                "classifier": {"kind": kind_of(type(self.classifier)), "settings": settings},
                "checksums": {path.name: digest_file(path) for path in files},
            }
            write_json(draft / MANIFEST_FILE, manifest)

    @classmethod
    def load(
        cls, folder: Path, allow_code: Path | None = None, device: str | None = "cpu"
    ) -> "Model":
        """Read a model's folder. `allow_code` is the folder of the user's own classes.

        A network then scores on `device`; None takes the one that suits its size.
        """
        check_name(device or "auto")
        model = cls._read(folder, allow_code)
        if device != "cpu" and isinstance(model.classifier, Movable):
            try:
                if model.classifier.move(device):
                    model.probabilities([_PROBE])
            except RuntimeError as error:  # as for lack of memory there
                raise UserError(
                    f"The model is sound, but fails on the GPU: {error}\nChoose the CPU, with "
                    "--device cpu, or in a run with trainer.accelerator=cpu."
                ) from error
        return model

    @classmethod
    def _read(cls, folder: Path, allow_code: Path | None) -> "Model":
        with naming_damage(folder):
            manifest = read_json(folder / MANIFEST_FILE)
            if format_of(manifest, folder / MANIFEST_FILE) < FORMAT:
                manifest = upgrade_manifest(manifest, folder)
            for name, checksum in manifest["checksums"].items():
                if digest_file(folder / Path(name).name) != checksum:
                    raise ValueError(f"{name} has changed since it was saved")
            saved = manifest["classifier"]
            model = cls(
                find_kind(saved["kind"], allow_code).load(folder, saved["settings"], allow_code),
                stored_task(manifest),
                _restored(Calibration, manifest),
                InputSchema(**manifest["schema"]),
                folder,
            )
            # Parts that do not fit together should fail here, and not on some later text.
            probe = model.probabilities([_PROBE])
            if not (np.isfinite(probe).all() and np.min(model.calibration.temperature) > 0):
                raise ValueError("its answers are not probabilities")
            model.task.decide(probe)
            if not model.calibration.fitted:
                say("This model has seen no labels, so its probabilities are not calibrated.")
            return model


@contextmanager
def naming_damage(folder: Path) -> Iterator[None]:
    """Around reading a model's folder, whose damage can surface as almost any error."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        raise UserError(
            f"The model in '{folder}' is damaged or incomplete ({type(error).__name__}: "
            f"{error}). Copy the whole folder again, or repeat the run."
        ) from error


def stored_task(manifest: dict[str, Any]) -> Task:
    """The task that a manifest describes."""
    return _restored(KINDS[manifest.get("task", Classification.kind)], manifest)


def _restored(kind: Any, manifest: dict[str, Any]) -> Any:
    values = (manifest[each.name] for each in fields(kind))
    return kind(*(tuple(value) if isinstance(value, list) else value for value in values))


def _as_dicts(keys: Sequence[str], rows: Iterable[Iterable[Any]]) -> list[Any]:
    return list(map(dict, map(zip, repeat(keys), rows)))


def as_strings(texts: Any) -> list[str]:
    """A string, or any sequence of values, as a list of texts. Missing values are blank."""
    if isinstance(texts, str | bytes):
        return [as_text(texts)]
    if isinstance(texts, Mapping) or getattr(texts, "ndim", 1) > 1:  # it would yield its keys
        raise UserError(
            f"A model takes a string, a list or a Series, and got a {type(texts).__name__}. "
            "Pass the column of texts, as in predict(table['text'])."
        )
    # pandas' NA refuses to be compared, and is not worth importing pandas for.
    return ["" if type(text).__name__ == "NAType" else as_text(text) for text in texts]
