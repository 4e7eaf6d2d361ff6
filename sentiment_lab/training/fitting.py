"""Running Lightning's Trainer: quietly, from the last checkpoint, and leaving the process as it was."""

import logging
import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import ModelCheckpoint

from sentiment_lab.errors import UserError
from sentiment_lab.runs.history import HISTORY_FILE, read_history
from sentiment_lab.training.callbacks import AtomicCheckpoints, Bar, Epochs, StopEarly, best_epoch
from sentiment_lab.training.datamodule import SentimentData
from sentiment_lab.training.learner import CHECKPOINT_FILE, Context
from sentiment_lab.training.module import SentimentModule


def fit(
    trainer: partial[Trainer],
    module: SentimentModule,
    data: SentimentData,
    patience: int | None,
    context: Context,
) -> None:
    """Leaves the best epoch's weights in the module."""
    checkpoint, options = context.folder / CHECKPOINT_FILE, trainer.keywords
    callbacks: list[Callback] = [Epochs(context), *(options.get("callbacks") or [])]
    if options.get("enable_progress_bar", True):
        callbacks.append(Bar())
    if patience:
        callbacks.append(StopEarly(f"val_{context.metric}", mode="max", patience=patience))
    if options.get("enable_checkpointing", True):
        callbacks.append(
            ModelCheckpoint(
                context.folder,
                checkpoint.stem,
                enable_version_counter=False,
                save_on_train_epoch_end=True,
            )
        )
    with _tamed():
        build_trainer(
            trainer,
            callbacks=callbacks,
            plugins=[AtomicCheckpoints(), *(options.get("plugins") or [])],
            logger=options.get("logger") is not False and list(context.loggers),
            default_root_dir=context.folder,
        ).fit(module, data, ckpt_path=checkpoint if checkpoint.exists() else None)
    if not (context.folder / HISTORY_FILE).exists():
        raise UserError(
            "Training ended before any validation, so no epoch can be chosen. "
            "Raise trainer.max_epochs, or the trainer.* limit that ended it."
        )
    epochs = read_history(context.folder)
    context.notes["epochs"] = int(epochs[-1]["epoch"])
    context.notes["best_epoch"] = int(best_epoch(epochs, context.metric)["epoch"])
    # From the history, so that a resumed run counts its earlier epochs too.
    context.seconds["fit"] = sum(epoch["seconds"] for epoch in epochs)


def build_trainer(trainer: partial[Trainer], **ours: object) -> Trainer:
    options = trainer.keywords
    if options.get("strategy", "auto") in ("auto", "ddp") and options.get("num_nodes", 1) == 1:
        # "ddp" would start this whole command again in each process.
        several = options.get("devices") != 1 or options.get("strategy") == "ddp"
        ours["strategy"] = "ddp_spawn" if several else "auto"
    try:
        with _tamed():
            return trainer(enable_progress_bar=False, use_distributed_sampler=False, **ours)
    except Exception as error:  # Lightning refuses settings with many kinds of error
        raise UserError(f"Lightning refuses the trainer.* settings: {error}") from error


@contextmanager
def _tamed() -> Iterator[None]:
    """Without Lightning's banners and tips, and with Ctrl-C as a KeyboardInterrupt."""
    loggers = {
        log: log.level for log in map(logging.getLogger, ("pytorch_lightning", "lightning_fabric"))
    }
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        for log in loggers:
            log.setLevel(logging.ERROR)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            yield
    except SystemExit as stop:  # what Lightning makes of SIGINT and SIGTERM
        raise KeyboardInterrupt from stop
    finally:
        for log, level in loggers.items():
            log.setLevel(level)
        if threading.current_thread() is threading.main_thread() and on_interrupt is not None:
            signal.signal(signal.SIGINT, on_interrupt)
