"""A model as an ONNX graph. Every kind has the same inputs and outputs.

In: `ids` (batch, length), padded on the right with zeros, and `lengths` (batch,).
Out: `probabilities` (batch, classes), calibrated, and `label` (batch,), a position among them.
"""

import logging
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from sentiment_lab.errors import UserError
from sentiment_lab.importing import import_extra
from sentiment_lab.inference.model import Model
from sentiment_lab.models.ngrams import NgramClassifier
from sentiment_lab.models.ratios import ALL_FOLDS, Ratios
from sentiment_lab.models.svc import KernelClassifier
from sentiment_lab.text.ngrams import Ngrams
from sentiment_lab.text.vocabulary import PADDING, UNKNOWN

if TYPE_CHECKING:
    from sentiment_lab.models.neural import NeuralClassifier

_OPSET, _IR_VERSION = 18, 10
_ABSENT = -1
_ALONG_TEXT = [1]


class Graph:
    """`graph.Add(a, b)` appends that operator and returns its output's name.

    A string names a value; anything else becomes a constant.
    """

    def __init__(self, proto: onnx.ModelProto | None = None) -> None:
        inputs = [
            helper.make_tensor_value_info("ids", TensorProto.INT64, ["batch", "length"]),
            helper.make_tensor_value_info("lengths", TensorProto.INT64, ["batch"]),
        ]
        self.proto = proto or helper.make_model(
            helper.make_graph([], "model", inputs, []),
            opset_imports=[helper.make_opsetid("", _OPSET)],
            ir_version=_IR_VERSION,
        )
        self.proto.opset_import.append(helper.make_opsetid("ai.onnx.ml", 4))

    def __getattr__(self, operator: str) -> Callable[..., str]:
        def append(*inputs: Any, outputs: int = 1, **attributes: Any) -> str:
            nodes = self.proto.graph.node
            names = [f"{operator}.{len(nodes)}.{output}" for output in range(outputs)]
            nodes.append(
                helper.make_node(operator, [*map(self._name, inputs)], names, **attributes)
            )
            return names[0]

        return append

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        constants = self.proto.graph.initializer
        constants.append(numpy_helper.from_array(np.asarray(value), f"constant.{len(constants)}"))
        return constants[-1].name

    def supply(self, name: str, compute: Callable[[], str]) -> None:
        """Compute the last input, `name`, within the graph: before the nodes that read it."""
        nodes, readers = self.proto.graph.node, list(self.proto.graph.node)
        del nodes[:], self.proto.graph.input[-1]
        nodes.append(helper.make_node("Identity", [compute()], [name]))
        nodes.extend(readers)

    def return_only(self, **outputs: tuple[str, int, list[Any]]) -> None:
        del self.proto.graph.output[:]
        for name, (value, kind, shape) in outputs.items():
            self.proto.graph.node.append(helper.make_node("Cast", [value], [name], to=kind))
            self.proto.graph.output.append(helper.make_tensor_value_info(name, kind, shape))


def to_onnx(model: Model) -> onnx.ModelProto:
    """The whole model, with its calibration and its decision."""
    classifier = model.classifier
    if isinstance(classifier, NgramClassifier):
        graph, logits = _ngrams(classifier)
    elif isinstance(classifier, KernelClassifier):
        graph, logits = _kernel(classifier)
    else:
        graph, logits = _network(cast("NeuralClassifier", classifier))
    task, calibration = model.task, model.calibration
    calibrated = graph.Div(
        graph.Cast(logits, to=TensorProto.DOUBLE), float(np.mean(calibration.temperature))
    )
    calibrated = graph.Add(calibrated, calibration.bias or 0.0)
    if task.shares:
        known = graph.Greater(graph.ReduceMax("ids", _ALONG_TEXT), UNKNOWN)
        calibrated = graph.Where(known, calibrated, np.log(task.shares))
    probabilities = graph.Softmax(calibrated, axis=1)
    if task.threshold is None:
        label = graph.ArgMax(graph.Mul(probabilities, task.weights or 1.0), axis=1, keepdims=0)
    else:
        label = graph.GreaterOrEqual(graph.Gather(probabilities, 1, axis=1), task.threshold)
    graph.return_only(
        probabilities=(probabilities, TensorProto.FLOAT, ["batch", len(model.labels)]),
        label=(label, TensorProto.INT64, ["batch"]),
    )
    return graph.proto


def _previous(graph: Graph, values: str) -> str:
    return graph.Slice(graph.Pad(values, [0, 1, 0, 0], _ABSENT), [0], [-1], _ALONG_TEXT)


def _ending_at(graph: Graph, ngrams: Ngrams) -> list[str]:
    """As `Ngrams.ending_at`."""
    known, first = graph.Greater("ids", max(PADDING, UNKNOWN)), ngrams.words
    numbers = graph.Where(known, "ids", _ABSENT)
    features = [numbers]
    for table in ngrams.tables:
        keys = graph.Add(graph.Mul(_previous(graph, numbers), ngrams.words), "ids")
        numbers = graph.LabelEncoder(
            graph.Where(known, keys, _ABSENT),
            domain="ai.onnx.ml",
            keys_tensor=numpy_helper.from_array(np.append(table, _ABSENT)),  # never empty
            values_tensor=numpy_helper.from_array(np.append(np.arange(len(table)), _ABSENT)),
            default_tensor=numpy_helper.from_array(np.array([_ABSENT])),
        )
        features.append(graph.Where(graph.Less(numbers, 0), _ABSENT, graph.Add(numbers, first)))
        first += len(table)
    return features


def _ngrams(classifier: NgramClassifier) -> tuple[Graph, str]:
    graph = Graph()
    # A feature counts once in a text. Sorting puts its repeats next to it.
    found = graph.Concat(*_ending_at(graph, classifier.ngrams), axis=1)
    ordered = graph.TopK(found, graph.Shape(found, start=1), outputs=2)
    distinct = graph.Where(graph.Equal(ordered, _previous(graph, ordered)), _ABSENT, ordered)
    weights = np.pad(classifier.weights, [(0, 1), (0, 0)])  # _ABSENT is the last row, of zeros
    return graph, graph.Add(_sum_rows(graph, weights, distinct), _double(classifier.bias))


def _kernel(classifier: KernelClassifier) -> tuple[Graph, str]:
    graph, vectors, supports = Graph(), classifier.vectors.copy(), _double(classifier.supports)
    vectors[PADDING] = 0
    lengths = graph.Cast(graph.Unsqueeze("lengths", [1]), to=TensorProto.DOUBLE)
    means = graph.Div(_sum_rows(graph, vectors, "ids"), lengths)
    points = graph.Div(graph.Sub(means, _double(classifier.centre)), _double(classifier.spread))
    norms = graph.Add(graph.ReduceSumSquare(points, [1]), (supports**2).sum(axis=1))
    distances = graph.Sub(norms, graph.MatMul(points, 2 * supports.T))
    closeness = graph.Exp(graph.Mul(distances, -float(classifier.gamma)))
    votes = graph.MatMul(closeness, _double(classifier.weights))
    return graph, graph.Add(votes, _double(classifier.bias))


def _network(classifier: "NeuralClassifier") -> tuple[Graph, str]:
    import torch

    from sentiment_lab.models.fast.dispatch import forget_recurrent_dispatch

    import_extra("onnxscript", "onnx")
    ratios, per_token = classifier.runner.ratios, {0: "batch", 1: "length"}
    inputs = {"ids": torch.full((3, 29), UNKNOWN), "lengths": torch.tensor([29, 7, 1])}
    if ratios:
        inputs["ratios"] = torch.zeros(3, 29, ratios.width)
    forget_recurrent_dispatch()
    quiet, level = logging.getLogger("torch.onnx"), logging.getLogger("torch.onnx").level
    quiet.setLevel(logging.ERROR)  # the exporter talks about its own insides
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                classifier.runner.network,
                tuple(inputs.values()),
                input_names=list(inputs),
                output_names=["logits"],
                dynamic_shapes=(per_token, {0: "batch"}, per_token)[: len(inputs)],
                opset_version=_OPSET,
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise UserError(
            f"torch cannot write this network as ONNX: {cause}\n"
            "Use it through predict, serve or sentiment_lab.load instead."
        ) from error
    finally:
        quiet.setLevel(level)
    assert program is not None
    graph = Graph(program.model_proto)
    for node in graph.proto.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of this machine
    if ratios:
        graph.supply("ratios", lambda: _ratios(graph, ratios))
    return graph, "logits"


def _ratios(graph: Graph, ratios: Ratios) -> str:
    features = [graph.Unsqueeze(each, [2]) for each in _ending_at(graph, ratios.ngrams)]
    found = graph.Gather(ratios.tables[ALL_FOLDS], graph.Concat(*features, axis=2))
    return graph.Reshape(found, [0, 0, -1])


def _sum_rows(graph: Graph, table: NDArray[Any], rows: str) -> str:
    chosen = graph.Cast(graph.Gather(table, rows), to=TensorProto.DOUBLE)
    return graph.ReduceSum(chosen, _ALONG_TEXT, keepdims=0)


def _double(array: NDArray[Any]) -> NDArray[np.float64]:
    return array.astype(np.float64)
