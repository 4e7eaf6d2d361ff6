"""An exported graph on ONNX Runtime. Every export runs a copy of this module."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...importing import import_extra
from ...text.batching import Rows, by_length
from ...text.reader import Reader, suffix_of
from ...text.threads import side_by_side

GRAPH_FILE = "model.onnx"
SETTINGS_FILE = "settings.json"


@dataclass(frozen=True)
class Session:
    """A graph, with a reader for each pair of its inputs."""

    graph: bytes = field(repr=False)
    readers: list[Reader]
    batch_tokens: int  # the most padded tokens in a batch

    @classmethod
    def load(cls, folder: Path) -> Self:
        """From an export's folder."""
        settings = json.loads((folder / SETTINGS_FILE).read_bytes())
        each = enumerate([settings, *settings.get("further_readers", [])])
        readers = [Reader.load(folder, suffix_of(position), own) for position, own in each]
        return cls((folder / GRAPH_FILE).read_bytes(), readers, settings.get("batch_tokens", 8192))

    def run(self, texts: Sequence[str]) -> list[NDArray[Any]]:
        """The graph's outputs for one text or more, in the texts' order."""
        runtime, read = self._runtime, [(each.batcher, each.encode(texts)) for each in self.readers]

        def answer(rows: Rows) -> list[NDArray[Any]]:
            inputs = {}
            for position, (batcher, tokens) in enumerate(read):
                suffix = suffix_of(position)
                inputs[f"ids{suffix}"], inputs[f"lengths{suffix}"] = batcher.pad(tokens, rows)
            return runtime.run(None, inputs)

        lengths = np.max([batcher.lengths(tokens) for batcher, tokens in read], axis=0)
        batches = by_length(lengths, self.batch_tokens)
        order = np.concatenate(batches).argsort()
        outputs = zip(*side_by_side(answer, batches), strict=True)
        return [np.concatenate(parts)[order] for parts in outputs]

    @cached_property
    def _runtime(self) -> Any:
        library = import_extra("onnxruntime", "onnx")
        options = library.SessionOptions()
        options.intra_op_num_threads = 1  # a batch to each core is faster than sharing one
        options.log_severity_level = 3  # errors only
        # Processors without VNNI would otherwise overflow in 8-bit products.
        options.add_session_config_entry("session.x64quantprecision", "1")
        return library.InferenceSession(
            self.graph,
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # four times as slow as its two parts
        )
