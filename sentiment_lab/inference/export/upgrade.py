"""Loading an export of format 1, which has no manifest."""

from pathlib import Path

from sentiment_lab.files import read_json
from sentiment_lab.importing import import_extra
from sentiment_lab.inference.export.exported import Exported
from sentiment_lab.inference.export.session import SETTINGS_FILE, Session
from sentiment_lab.inference.model import Model, naming_damage
from sentiment_lab.tasks.classification import Classification


def load_without_manifest(folder: Path) -> Model:
    """Only the graph knows the threshold."""
    onnx = import_extra("onnx", "onnx")
    with naming_damage(folder):
        settings, session = read_json(folder / SETTINGS_FILE), Session.load(folder)
        if "batch_tokens" in settings:  # which came after format 1
            raise FileNotFoundError("it has lost its manifest.json")
        graph = onnx.load_from_string(session.graph).graph
        constants = {each.name: each for each in graph.initializer}
        decision = graph.node[-3]  # the last two cast the outputs
        threshold = None
        if decision.op_type == "GreaterOrEqual":
            threshold = float(onnx.numpy_helper.to_array(constants[decision.input[1]]))
        task = Classification(tuple(settings["labels"]), threshold=threshold)
        model = Model(Exported(session, task, parameters=0), task, folder=folder)
        model.predict("a first text")
        return model
