"""A graph with 8-bit weights, and with 8-bit products where each text runs alone."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper

from sentiment_lab.models.graphs.graph import Graph, is_weights

Floats = NDArray[np.float32]

_WIDE = 32  # from this many columns, a scale for each row of a table costs little


class CompactGraph(Graph):
    """Takes the same operators as `Graph`, and writes smaller and faster ones."""

    def __init__(self) -> None:
        super().__init__()
        self._peaks: list[Floats] = []  # of the inputs of the products that are still to come
        self._rounded: dict[str, list[str]] = {}

    def name(self, value: Any) -> str:
        """Weights are stored in 8 bits. The runtime restores them once, when it loads."""
        if not is_weights(value):
            return super().name(value)
        steps, scales = _in_eight_bits(value, axis=int(np.argmax(value.shape)))
        return self.Mul(self.cast(steps, np.float32), super().name(scales))

    def Gather(self, table: Any, rows: Any, axis: int = 0) -> str:
        """A table stays in 8 bits in memory too. Copies of one row at its end are stored once."""
        if not is_weights(table) or table.ndim != 2 or axis:
            return self.add("Gather", table, rows, axis=axis)
        last = int(np.flatnonzero((table != table[-1]).any(axis=1)).max(initial=-1)) + 1
        if last < len(table) - 1:
            table, rows = table[: last + 1], self.Min(rows, last)
        wide = table.shape[1] >= _WIDE
        steps, scales = _in_eight_bits(table, axis=int(wide))
        scale = self.add("Gather", super().name(scales), rows) if wide else scales[0]
        return self.Mul(self.cast(self.add("Gather", steps, rows), np.float32), scale)

    def each_text(
        self, traced: onnx.ModelProto, example: NDArray[np.int64], ids: str, lengths: str
    ) -> str:
        """Only here are products in 8 bits, since their scale comes from all that they read."""
        self._peaks = _peaks(traced, example)
        return super().each_text(traced, example, ids, lengths)

    def MatMul(self, values: Any, weights: Any) -> str:
        """In integers, as SmoothQuant (Xiao et al., 2023) has it.

        A few dimensions of an encoder's states are thirty times as large as the rest, and would
        leave those no precision. They are damped, and their weights grow to match.
        """
        if not (self._peaks and is_weights(weights)):
            return self.add("MatMul", values, weights)
        peaks = self._peaks.pop(0)
        usual = max(float(np.percentile(peaks, 90)), 1e-6)
        damping = np.sqrt((peaks / usual).clip(1))
        if values not in self._rounded:  # queries, keys and values share their input
            damped = self.Mul(values, 1 / damping)
            self._rounded[values] = self.add_with(3, "DynamicQuantizeLinear", damped)
        rounded, scale, zero = self._rounded[values]
        steps, scales = _in_eight_bits(weights * damping[:, None], axis=0)
        products = self.cast(self.MatMulInteger(rounded, steps, zero), np.float32)
        return self.Mul(products, self.Mul(scale, scales[0]))


def _in_eight_bits(values: Floats, axis: int) -> tuple[NDArray[np.int8], Floats]:
    """Integers and scales whose product is nearly `values`. Those along `axis` share a scale."""
    scales = np.abs(values).max(axis=axis, keepdims=True).clip(1e-30) / np.float32(127)
    steps = values / scales
    return np.rint(steps, out=steps).astype(np.int8), scales


def _peaks(traced: onnx.ModelProto, example: NDArray[np.int64]) -> list[Floats]:
    """For each product with weights, in order: how large each dimension of its input gets."""
    graph = traced.graph
    weights = {
        each.name for each in graph.initializer if is_weights(onnx.numpy_helper.to_array(each))
    }
    inputs = [
        node.input[0]
        for node in graph.node
        if node.op_type == "MatMul" and node.input[1] in weights
    ]
    graph.output.extend(map(helper.make_empty_tensor_value_info, set(inputs)))
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:  # spares a copy in memory
        onnx.save(traced, file := Path(scratch, "watched.onnx"))
        session = onnxruntime.InferenceSession(file)
    del graph.output[1:]
    found = session.run(inputs, {graph.input[0].name: example}) if inputs else []
    return [np.abs(values).reshape(-1, values.shape[-1]).max(axis=0) for values in found]
