"""Running Lightning's Trainer: quietly, from the last checkpoint, and leaving no trace."""

import logging
import re
import signal
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.plugins.environments import LightningEnvironment
from torch.multiprocessing import ProcessRaisedException

from sentiment_lab.errors import UserError
from sentiment_lab.runs.history import HISTORY_FILE, read_history
from sentiment_lab.training.learner import CHECKPOINT_FILE, Context, Pruned
from sentiment_lab.training.lightning.callbacks import (
    AtomicCheckpoints,
    Bar,
    Epochs,
    StopAfter,
    StopEarly,
    best_epoch,
)
from sentiment_lab.training.lightning.datamodule import SentimentData
from sentiment_lab.training.lightning.module import SentimentModule

_LIBRARIES = ("pytorch_lightning", "lightning_fabric")


def run_trainer(
    trainer: partial[Trainer],
    module: SentimentModule,
    data: SentimentData,
    patience: int | None,
    context: Context,
) -> None:
    """Leaves the best epoch's weights in the module; without validation rows, the last one's."""
    with ExitStack() as stack:
        # Spawned processes report through files, so there is a folder in any case.
        folder = context.folder or Path(stack.enter_context(TemporaryDirectory()))
        if len(data.val.tokens):
            _fit_and_choose(trainer, module, data, patience, context, folder)
        else:
            callbacks: list[Callback] = [Bar()]
            callbacks += [StopAfter(context.last_epoch)] if context.last_epoch else []
            unvalidated = partial(trainer, limit_val_batches=0, enable_checkpointing=False)
            with context.stage("fit"):
                _fit(unvalidated, module, data, callbacks, folder)


def _fit_and_choose(
    trainer: partial[Trainer],
    module: SentimentModule,
    data: SentimentData,
    patience: int | None,
    context: Context,
    folder: Path,
) -> None:
    checkpoint, options, metric = folder / CHECKPOINT_FILE, trainer.keywords, module.task.metric
    callbacks: list[Callback] = [Epochs(context, metric, folder)]
    if options.get("enable_progress_bar", True):
        callbacks.append(Bar())
    if patience:
        callbacks.append(StopEarly(f"val_{metric}", mode="max", patience=patience))
    if context.folder is None:
        trainer = partial(trainer, enable_checkpointing=False)
    elif options.get("enable_checkpointing", True):
        callbacks.append(
            ModelCheckpoint(
                folder, checkpoint.stem, enable_version_counter=False, save_on_train_epoch_end=True
            )
        )
    _fit(trainer, module, data, callbacks, folder, checkpoint if checkpoint.exists() else None)
    if not (folder / HISTORY_FILE).exists():
        raise UserError(
            "Training ended before any validation, so no epoch can be chosen. "
            "Raise trainer.max_epochs, or the trainer.* limit that ended it."
        )
    epochs = read_history(folder)
    context.notes["epochs"] = int(epochs[-1]["epoch"])
    context.notes["best_epoch"] = int(best_epoch(epochs, metric)["epoch"])
    # From the history, so that a resumed run counts its earlier epochs too.
    context.seconds["fit"] = sum(epoch["seconds"] for epoch in epochs)


def _fit(
    trainer: partial[Trainer],
    module: SentimentModule,
    data: SentimentData,
    callbacks: list[Callback],
    folder: Path,
    checkpoint: Path | None = None,
) -> None:
    with _tamed():
        built = build_trainer(trainer, callbacks, default_root_dir=folder)
        try:
            built.fit(module, data, ckpt_path=checkpoint)
        except ProcessRaisedException as error:
            raise _as_raised(error) from error


def build_trainer(
    trainer: partial[Trainer], callbacks: Sequence[Callback] = (), **ours: object
) -> Trainer:
    """A quiet Trainer on one machine, with our callbacks before the user's."""
    options = trainer.keywords
    strategy = str(options.get("strategy", "auto"))
    if options.get("num_nodes", 1) != 1 or not (strategy == "auto" or strategy.startswith("ddp")):
        raise UserError(
            "A run trains on one machine, with trainer.strategy=auto or ddp. "
            "To use more machines, spread a sweep's runs over them with hydra/launcher."
        )

    def build(strategy: str) -> Trainer:
        plugins = [AtomicCheckpoints(), _OneMachine(), *(options.get("plugins") or [])]
        return trainer(
            strategy=strategy,
            callbacks=[*callbacks, *(options.get("callbacks") or [])],  # a copy, which it adds to
            plugins=plugins,
            enable_progress_bar=False,
            use_distributed_sampler=False,
            **{"logger": options.get("logger") or False} | ours,
        )

    try:
        with _tamed():
            if strategy == "auto" and (built := build(strategy)).num_devices == 1:
                return built
            # Plain "ddp" would start this whole command again in each process.
            return build(re.sub("^(auto|ddp)(?=$|_find)", "ddp_spawn", strategy))
    except Exception as error:  # Lightning refuses settings with many kinds of error
        raise UserError(f"Lightning refuses the trainer.* settings: {error}") from error


class _OneMachine(LightningEnvironment):
    """Stated, since under Slurm Lightning would expect srun to have started each process."""

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        _hush()  # on arriving in a spawned process, before Lightning says anything there


def _hush() -> None:
    for name in _LIBRARIES:
        logging.getLogger(name).setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="|".join(_LIBRARIES))


def _as_raised(error: ProcessRaisedException) -> Exception:
    """A spawned process passes on only the text of its traceback."""
    kind, _, message = str(error).strip().rpartition("\n")[2].partition(": ")
    known = {each.__name__: each for each in (UserError, Pruned, OSError)}
    return known.get(kind.rpartition(".")[2], RuntimeError)(message or kind)


@contextmanager
def _tamed() -> Iterator[None]:
    """Without Lightning's banners and tips, and with Ctrl-C as a KeyboardInterrupt."""
    loggers = {log: log.level for log in map(logging.getLogger, _LIBRARIES)}
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        with warnings.catch_warnings():
            _hush()
            yield
    except SystemExit as stop:  # what Lightning makes of SIGINT and SIGTERM
        raise KeyboardInterrupt from stop
    finally:
        for log, level in loggers.items():
            log.setLevel(level)
        if threading.current_thread() is threading.main_thread() and on_interrupt is not None:
            signal.signal(signal.SIGINT, on_interrupt)
