"""A smaller and faster export, which is saved only if it answers about as well as its original."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sentiment_lab.data.dataset import Dataset
from sentiment_lab.errors import UserError
from sentiment_lab.files import check_vacant
from sentiment_lab.inference.export.checking import check_example, made_up_texts
from sentiment_lab.inference.export.folder import drafted
from sentiment_lab.inference.export.graphs import exported, pruned
from sentiment_lab.inference.export.measuring import Footprint, measure
from sentiment_lab.inference.model import MODEL_FOLDER, Model
from sentiment_lab.models.graphs.compact import CompactGraph
from sentiment_lab.runs.predictions import read_predictions, read_texts
from sentiment_lab.runs.record import RECORD_FILE, Record
from sentiment_lab.scoring import metrics
from sentiment_lab.scoring.gate import difference
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.tasks.calibration import Floats
from sentiment_lab.tasks.held_out import HeldOut
from sentiment_lab.tasks.task import Task

_MOST_LOST = 0.01
_LEAST_AGREEMENT = 0.95
_ENOUGH_TEXTS = 1_000
_MADE_UP = [*range(5, 30)] * 20  # the lengths of the texts
_REMEDY = "so nothing was saved. Export it without --compact."


@dataclass(frozen=True)
class Comparison:
    """A compact export beside its original."""

    original: Footprint
    compact: Footprint
    texts: int
    made_up: bool  # whether the texts were drawn from the model's words, for want of real ones
    agreement: float
    metric: str
    scores: list[float]  # of both on validation; empty without held-out rows


def export_compact(model: Model, folder: Path, show: Callable[[Comparison], None]) -> None:
    """`model` is a loaded one. `show` gets the comparison, also of an export that is refused."""
    assert model.folder is not None
    check_vacant(folder)
    real, held = _validation(model.folder.absolute())
    shipped = exported(pruned(model, real) if held else model, CompactGraph())
    texts = real or made_up_texts(shipped, _MADE_UP)
    with drafted(shipped, folder) as draft:
        check_example(draft, shipped, shipped)  # that no answer depends on its batch
        (original, old), (compact, new) = (
            measure(*each, texts) for each in ((model, model.folder), (shipped, draft))
        )
        task, metric = model.task, model.task.metric
        agreement = _agreement(task, old, new)
        answers = (task.answer(held, old), task.answer(held, new)) if held else None
        scores = [metrics.measure(metric, each) for each in answers or ()]
        show(Comparison(original, compact, len(texts), not real, agreement, metric, scores))
        if answers and _clearly_worse(metric, *answers):
            raise UserError(f"The score falls by more than a point and more than chance, {_REMEDY}")
        if not answers and agreement < _LEAST_AGREEMENT:
            raise UserError(f"Fewer than {_LEAST_AGREEMENT:.0%} of the labels agree, {_REMEDY}")


def _validation(model_folder: Path) -> tuple[list[str], HeldOut | None]:
    """The validation texts of the model's run, with their labels unless it has learned them."""
    run = model_folder.parent
    if model_folder.name != MODEL_FOLDER or not (run / RECORD_FILE).is_file():
        return [], None
    record = Record.read(run)
    if record.unscored:
        return _from_its_data(record), None
    if not (table := read_texts(run, record.fingerprints["val"])):
        return [], None
    texts = table["text"].to_pylist()
    if record.refit or record.folds:
        return texts, None
    return texts, HeldOut.of(read_predictions(run, tuple(record.labels))["val"])


def _from_its_data(record: Record) -> list[str]:
    """Some of the texts that a run without validation rows read, if its data is still there."""
    try:
        contents = Dataset(**record.dataset_settings).read()
        texts = contents.unlabelled() or contents.labelled.rows.texts
    except (UserError, OSError):
        return []
    return texts[:: len(texts) // _ENOUGH_TEXTS + 1]


def _agreement(task: Task, *logits: Floats) -> float:
    """The share of the labels that either of two models gives, which the other gives too."""
    old, new = (task.distributions(task.decide(task.probabilities(each))) for each in logits)
    return 1 - float(abs(old - new).sum() / max((old + new).sum(), 1))


def _clearly_worse(metric: str, old: Predictions, new: Predictions) -> bool:
    lead = difference(metric, new, old)
    return lead.at_most_worse < 0 and abs(lead.estimate) > _MOST_LOST
