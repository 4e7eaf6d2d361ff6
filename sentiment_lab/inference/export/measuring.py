"""How large a model is, and how fast."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.inference.export.folder import drafted
from sentiment_lab.inference.export.graphs import exported, pruned
from sentiment_lab.inference.model import Model
from sentiment_lab.models.graphs.compact import CompactGraph
from sentiment_lab.models.graphs.graph import Graph

_MOST_PASSES = 5
_ENOUGH_SECONDS = 0.3


@dataclass(frozen=True)
class Footprint:
    """What a model takes on disk, and how fast it labels on this machine."""

    megabytes: float
    texts_per_second: float


def measure_export(model: Model, texts: Sequence[str], compact: bool = False) -> Footprint:
    """Of the export that the model would give. `texts` are held-out ones, as `--compact` uses."""
    shipped = (
        exported(pruned(model, texts), CompactGraph()) if compact else exported(model, Graph())
    )
    with TemporaryDirectory() as scratch, drafted(shipped, Path(scratch, "export")) as folder:
        return measure(shipped, folder, texts)[0]


def measure(
    model: Model, folder: Path, texts: Sequence[str]
) -> tuple[Footprint, NDArray[np.float64]]:
    """Of a model that is saved in `folder`; and the logits that it gave."""
    model.logits(texts[:1])  # the first call prepares what later ones reuse
    # A pass of milliseconds is easily spoilt by other work, so the quickest of several counts.
    seconds: list[float] = []
    while len(seconds) < _MOST_PASSES and sum(seconds) < _ENOUGH_SECONDS:
        started = time.perf_counter()
        logits = model.logits(texts)
        seconds.append(time.perf_counter() - started)
    speed = len(texts) / min(seconds)
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    return Footprint(size / 1e6, speed), logits
