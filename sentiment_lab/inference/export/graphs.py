"""A whole model as one graph: its classifier's own, then its calibration and its decision."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from sentiment_lab.errors import UserError
from sentiment_lab.inference.export.exported import Exported
from sentiment_lab.inference.export.session import Session
from sentiment_lab.inference.model import Model
from sentiment_lab.models.classifier import Exportable
from sentiment_lab.models.pruning import Prunable
from sentiment_lab.tasks.calibration import Calibration

if TYPE_CHECKING:
    from sentiment_lab.models.graphs.graph import Graph

INSTEAD = "Use it through predict, serve or sentiment_lab.load instead."


def exported(model: Model, graph: "Graph") -> Model:
    """The same model, written into `graph` and run on ONNX Runtime."""
    task = model.task
    outputs = task.graph(graph, calibrated(graph, model)[0])
    session = Session(graph.finish(outputs), graph.readers, graph.batch_tokens)
    classifier = Exported(session, task, model.classifier.parameters)
    return Model(classifier, task, Calibration(fitted=model.calibration.fitted), model.schema)


def calibrated(graph: "Graph", model: Model) -> tuple[str, str]:
    """Append what `Model.logits` computes. Returns the names of those logits and of `known`."""
    if isinstance(model.classifier, Exported):
        raise UserError("This is an export already. Name the run that it was made from.")
    if not isinstance(model.classifier, Exportable):
        raise UserError(
            f"The model cannot be exported, because {type(model.classifier).__name__} has no "
            f"method `graph`. {INSTEAD}"
        )
    logits, known = model.classifier.graph(graph)
    task, calibration = model.task, model.calibration
    logits = graph.Div(graph.cast(logits, np.float64), np.array(calibration.temperature, float))
    logits = graph.Add(logits, calibration.bias or 0.0)
    if task.shares:
        blank = task.logits(np.array(task.shares))
        logits = graph.Where(graph.Unsqueeze(known, [1]), logits, blank)
    return logits, known


def pruned(model: Model, texts: Sequence[str]) -> Model:
    """The model without the rows of its tables that make no difference to these unseen texts."""
    if not isinstance(model.classifier, Prunable):
        return model
    return replace(model, classifier=model.classifier.pruned(texts))
