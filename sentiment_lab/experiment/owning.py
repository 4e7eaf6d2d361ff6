"""Shortcuts that a process of our own may take, and a library in a caller's process must not."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from sentiment_lab.importing import FREEZING
from sentiment_lab.training.lightning.deferred_metrics import DeferredMetrics


def own_the_process() -> None:
    """For a launcher's worker, which is ours until it ends."""
    if not FREEZING.get():
        FREEZING.set(True)
        gc.freeze()
        sys.meta_path.insert(0, DeferredMetrics)


@contextmanager
def owning_the_process() -> Iterator[None]:
    """For a command that trains."""
    own_the_process()
    try:
        yield
    finally:
        FREEZING.set(False)
        gc.unfreeze()
        sys.meta_path.remove(DeferredMetrics)
