"""Using Lightning without its banners, and without a trace in the caller's process."""

import logging
import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import SIGTERMException

from sentiment_lab.training.process import kept_environment, kept_log_levels

_LIBRARIES = ("pytorch_lightning", "lightning_fabric")
# Callbacks speak only when they are asked to, as a model's summary is.
_LEVELS = dict.fromkeys(_LIBRARIES, logging.ERROR) | {"pytorch_lightning.callbacks": logging.INFO}


class OneMachine(LightningEnvironment):
    """Stated, since under Slurm Lightning would expect srun to have started each process."""

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        _hush()  # on arriving in a spawned process, before Lightning says anything there


@contextmanager
def tamed() -> Iterator[None]:
    """Around making and running a Trainer. Ctrl-C and SIGTERM come out as KeyboardInterrupt."""
    on_interrupt, benchmark = signal.getsignal(signal.SIGINT), torch.backends.cudnn.benchmark
    deterministic = torch.get_deterministic_debug_mode()
    try:
        with kept_environment(), kept_log_levels(_LEVELS), warnings.catch_warnings():
            _hush()
            yield
    except SystemExit as stop:
        if isinstance(stop, SIGTERMException) or isinstance(stop.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from stop
        raise  # someone else's, such as submitit's to requeue the job
    finally:
        torch.backends.cudnn.benchmark = benchmark
        if torch.get_deterministic_debug_mode() != deterministic:
            torch.use_deterministic_algorithms(deterministic > 0, warn_only=deterministic == 1)
        if threading.current_thread() is threading.main_thread() and on_interrupt is not None:
            signal.signal(signal.SIGINT, on_interrupt)


def _hush() -> None:
    for name, level in _LEVELS.items():
        logging.getLogger(name).setLevel(level)
    warnings.filterwarnings("ignore", module="|".join(_LIBRARIES))
