"""The builder of an ONNX graph, into which each classifier writes itself."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, compose, helper, numpy_helper

from sentiment_lab.errors import UserError
from sentiment_lab.text.reader import Reader, suffix_of

Output = tuple[str, type, list[int]]  # a value, its NumPy type, and its shape for one text

OPSET = 20  # the first with an operator for GELU

_IR_VERSION = 10
_LARGEST_FILE = 2e9  # protobuf's limit
_WEIGHTS = 4096  # an array from this size up is weights, and a smaller one is a setting


class Graph:
    """`graph.Add(a, b)` appends that operator and returns its output's name.

    A string names a value; anything else becomes a constant.
    """

    def __init__(self) -> None:
        self.readers: list[Reader] = []
        self.batch_tokens = 2**31
        self._nodes: list[onnx.NodeProto] = []
        self._file = helper.make_model(
            helper.make_graph([], "model", [], []),
            opset_imports=[helper.make_opsetid("", OPSET), helper.make_opsetid("ai.onnx.ml", 4)],
            ir_version=_IR_VERSION,
        )
        self._constants = self._file.graph.initializer  # in place, since they can be gigabytes
        self._numbers = count()

    def __getattr__(self, operator: str) -> Callable[..., str]:
        return partial(self.add, operator)

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Append an operator that has one output."""
        return self.add_with(1, operator, *inputs, **attributes)[0]

    def add_with(self, outputs: int, operator: str, *inputs: Any, **attributes: Any) -> list[str]:
        """Append an operator that has several outputs."""
        names = [self._fresh(operator) for _ in range(outputs)]
        sources = [self.name(value) for value in inputs]
        self._nodes.append(helper.make_node(operator, sources, names, **attributes))
        return names

    def name(self, value: Any) -> str:
        """The name of a value, or of a new constant."""
        if isinstance(value, str):
            return value
        self._constants.append(numpy_helper.from_array(np.asarray(value), self._fresh("constant")))
        return self._constants[-1].name

    def read(self, reader: Reader, batch_tokens: int) -> tuple[str, str]:
        """The inputs that `reader` fills: ids `(batch, length)`, and each text's length."""
        if reader not in self.readers:
            self.readers.append(reader)
        self.batch_tokens = min(self.batch_tokens, batch_tokens)
        suffix = suffix_of(self.readers.index(reader))
        return f"ids{suffix}", f"lengths{suffix}"

    def cast(self, value: Any, kind: type) -> str:
        """The value in another NumPy type."""
        return self.Cast(value, to=helper.np_dtype_to_tensor_dtype(np.dtype(kind)))

    def size(self, value: str, axis: int) -> str:
        """The length of one axis, as a vector of one number."""
        return self.Shape(value, start=axis, end=axis + 1)

    def look_up(self, keys: NDArray[np.int64], wanted: str, absent: int) -> str:
        """The position among `keys` of each value that is `wanted`."""

        def packed(values: NDArray[Any]) -> TensorProto:  # as varints, in half the bytes
            whole = [*values.tolist(), absent]  # never empty
            return TensorProto(data_type=TensorProto.INT64, dims=[len(whole)], int64_data=whole)

        return self.LabelEncoder(
            wanted,
            domain="ai.onnx.ml",
            keys_tensor=packed(keys),
            values_tensor=packed(np.arange(len(keys))),
            default_tensor=packed(keys[:0]),
        )

    def sum_rows(self, table: NDArray[Any], rows: str) -> str:
        """For each text, the sum of its `rows` of the table, in double precision."""
        return self.ReduceSum(self.cast(self.Gather(table, rows), np.float64), [1], keepdims=0)

    def in_blocks(self, texts: str, size: Any, work: Callable[[str], str]) -> str:
        """`(batch, width)`, from calls of `work` on the positions of `size` texts at a time.

        `texts` is any value with a row for each text. The last text fills up the last block.
        """
        batch = self.size(texts, 0)
        size, last = self.Min(size, batch), self.Sub(batch, 1)
        first_block = self.Range(0, self.Squeeze(size), 1)
        step, going = self._fresh("step"), self._fresh("going")
        outer, self._nodes = self._nodes, []
        result = work(self.Min(self.Add(first_block, self.Mul(step, size)), last))
        inputs = {step: TensorProto.INT64, going: TensorProto.BOOL}
        outputs = {self.Identity(going): TensorProto.BOOL, result: TensorProto.FLOAT}
        body = helper.make_graph(
            self._nodes,
            "block",
            [helper.make_tensor_value_info(name, kind, []) for name, kind in inputs.items()],
            [helper.make_tensor_value_info(name, kind, None) for name, kind in outputs.items()],
        )
        self._nodes = outer
        blocks = self.Loop(self.Squeeze(self.Add(self.Div(last, size), 1)), True, body=body)
        return self.Slice(self.Flatten(blocks, axis=2), [0], batch)

    def include(self, traced: onnx.ModelProto, *inputs: str) -> str:
        """Move a traced network in, reading `inputs`, and return the name of its output."""
        part = compose.add_prefix_graph(traced.graph, self._fresh("traced") + ".", inplace=True)
        values: dict[str, Any] = {}
        for constant in part.initializer:
            if np.prod(constant.dims) >= _WEIGHTS:
                values[constant.name] = numpy_helper.to_array(constant)
            else:
                self._constants.append(constant)
        values |= {own.name: given for own, given in zip(part.input, inputs, strict=True)}
        for node in part.node:
            sources = [values.get(name, name) for name in node.input]
            settings = {each.name: helper.get_attribute_value(each) for each in node.attribute}
            if len(node.output) == 1:
                values[node.output[0]] = getattr(self, node.op_type)(*sources, **settings)
            else:
                results = self.add_with(len(node.output), node.op_type, *sources, **settings)
                values |= {own: new for own, new in zip(node.output, results, strict=True) if own}
        return values[part.output[0].name]

    def each_text(
        self, traced: onnx.ModelProto, example: NDArray[np.int64], ids: str, lengths: str
    ) -> str:
        """Run a network on each text alone and unpadded, so that no other text can touch it.

        The network was traced on `example`, the ids of one ordinary text.
        """

        def alone(row: str) -> str:
            own = self.Slice(self.Gather(ids, row), [0], self.Gather(lengths, row), [1])
            return self.include(traced, own)

        return self.in_blocks(ids, 1, alone)

    def finish(self, outputs: Mapping[str, Output]) -> bytes:
        """The file of a graph that returns these outputs, by their names."""
        if (size := sum(len(each.raw_data) for each in self._constants)) > _LARGEST_FILE:
            raise UserError(
                f"The model's weights take {size / 1e9:.1f} GB, and an ONNX file holds at most 2. "
                "Try --compact, or a smaller encoder."
            )
        graph = self._file.graph
        for name, (value, kind, shape) in outputs.items():
            self._nodes.append(helper.make_node("Identity", [self.cast(value, kind)], [name]))
            element = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
            graph.output.append(helper.make_tensor_value_info(name, element, ["batch", *shape]))
        graph.node.extend(self._nodes)
        graph.input.extend(
            helper.make_tensor_value_info(name + suffix, TensorProto.INT64, shape)
            for suffix in map(suffix_of, range(len(self.readers)))
            for name, shape in (("ids", ["batch", f"length{suffix}"]), ("lengths", ["batch"]))
        )
        return self._file.SerializeToString()

    def _fresh(self, stem: str) -> str:
        return f"{stem}.{next(self._numbers)}"


def is_weights(value: Any) -> bool:
    """Whether an operator's input is a large array of real numbers."""
    is_matrix = isinstance(value, np.ndarray) and value.ndim > 1
    return is_matrix and value.dtype == np.float32 and value.size >= _WEIGHTS
