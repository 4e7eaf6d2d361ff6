"""Running Lightning's Trainer for one fit, from the last checkpoint."""

import math
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import Checkpoint, ModelCheckpoint, ProgressBar
from torch.multiprocessing import ProcessRaisedException

from sentiment_lab.errors import UserError
from sentiment_lab.runs.history import HISTORY_FILE, read_history
from sentiment_lab.training.learner import CHECKPOINT_FILE, Context, Pruned
from sentiment_lab.training.lightning.callbacks import (
    Bar,
    Epochs,
    NoValidation,
    ResumeCheckpoint,
    StopEarly,
    best_epoch,
)
from sentiment_lab.training.lightning.datamodule import SentimentData
from sentiment_lab.training.lightning.logs import LatestValues
from sentiment_lab.training.lightning.module import SentimentModule
from sentiment_lab.training.lightning.quiet import tamed
from sentiment_lab.training.lightning.settings import TrainerSettings
from sentiment_lab.training.loggers import LightningLog

_USUAL_LOG_STEPS = 50  # Lightning's


def run_trainer(
    settings: TrainerSettings,
    module: SentimentModule,
    data: SentimentData,
    patience: int | None,
    context: Context,
) -> None:
    """Leaves the best epoch's weights in the module; without validation rows, the last one's."""
    with ExitStack() as stack:
        # Spawned processes report through files, so there is a folder in any case.
        latest = LatestValues(context.folder or Path(stack.enter_context(TemporaryDirectory())))
        if context.folder is None:
            settings = _keeping_nothing(settings)
        if len(data.val.tokens):
            _fit_and_choose(settings, module, data, patience, context, latest)
        else:
            _fit_to_the_end(settings, module, data, context, latest)


def _keeping_nothing(settings: TrainerSettings) -> TrainerSettings:
    """For a fold, a refit or a fit in memory: what writes files belongs to the run's own fit."""
    kept = [each for each in settings.callbacks if not isinstance(each, Checkpoint | ProgressBar)]
    off = dict.fromkeys(("enable_checkpointing", "enable_model_summary", "logger"), False)
    return replace(settings, callbacks=kept) | off | {"profiler": None, "default_root_dir": None}


def _fit_to_the_end(
    settings: TrainerSettings,
    module: SentimentModule,
    data: SentimentData,
    context: Context,
    latest: LatestValues,
) -> None:
    kept = [c for c in settings.callbacks if not str(getattr(c, "monitor", "")).startswith("val")]
    saves = any(isinstance(each, Checkpoint) for each in kept)
    off = {"limit_val_batches": 0, "enable_checkpointing": saves}
    ours: list[Callback] = [NoValidation(context.last_epoch)]
    with context.stage("fit"):
        trainer = _fit(replace(settings, callbacks=kept) | off, module, data, ours, context, latest)
    context.logged = {name: v for name, v in latest.numbers(trainer).items() if not math.isnan(v)}


def _fit_and_choose(
    settings: TrainerSettings,
    module: SentimentModule,
    data: SentimentData,
    patience: int | None,
    context: Context,
    latest: LatestValues,
) -> None:
    folder, metric = latest.folder, module.task.metric
    tolerance = module.task.tolerance(data.val.targets)
    checkpoint, recorder = folder / CHECKPOINT_FILE, Epochs(context, metric, tolerance, latest)
    ours: list[Callback] = [recorder, StopEarly(recorder, patience)] if patience else [recorder]
    if settings.options.get("enable_checkpointing") is not False:
        ours.append(ResumeCheckpoint(checkpoint))
    _fit(settings, module, data, ours, context, latest, checkpoint if checkpoint.exists() else None)
    if not (folder / HISTORY_FILE).exists():
        raise UserError(
            "Training ended before any validation, so no epoch can be chosen. "
            "Raise trainer.max_epochs, or the trainer.* limit that ended it."
        )
    epochs = read_history(folder)
    context.notes["epochs"] = int(epochs[-1]["epoch"])
    context.notes["best_epoch"] = int(best_epoch(epochs, metric, tolerance)["epoch"])
    # From the history, so that a resumed run counts its earlier epochs too.
    context.seconds["fit"] = sum(epoch["seconds"] for epoch in epochs)


def _fit(
    settings: TrainerSettings,
    module: SentimentModule,
    data: SentimentData,
    ours: list[Callback],
    context: Context,
    latest: LatestValues,
    checkpoint: Path | None = None,
) -> Trainer:
    options = settings.options
    if options.get("enable_progress_bar") is not False and not settings.has_own_bar:
        ours = [Bar(), *ours]
    for each in settings.callbacks:
        if isinstance(each, ModelCheckpoint):  # or a sweep's jobs could share a logger's folder
            each.dirpath = each.dirpath or str(latest.folder / "checkpoints")
    usual = {  # with few rows, Lightning's interval would pass over whole epochs
        "log_every_n_steps": min(
            math.ceil(len(data.train.tokens) / data.batch_size), _USUAL_LOG_STEPS
        ),
        "default_root_dir": latest.folder,
        "logger": False,
    }
    with tamed():
        trainer = (settings | {k: v for k, v in usual.items() if options.get(k) is None}).build(
            ours
        )
        stock = [log.logger for log in context.loggers if isinstance(log, LightningLog)]
        trainer.loggers = [*trainer.loggers, *stock, latest]
        if options.get("profiler"):
            profiler = vars(trainer)["profiler"]
            profiler.dirpath = profiler.dirpath or latest.folder
            profiler.filename = profiler.filename or "profile"
        try:
            trainer.fit(module, data, ckpt_path=checkpoint)
        except ProcessRaisedException as error:
            raise _as_raised(error) from error
        except SystemExit:  # or the process could not end before those that it spawned
            for process in getattr(trainer.strategy.launcher, "procs", ()):
                process.kill()
            raise
    if options.get("profiler"):
        for report in sorted(Path(profiler.dirpath).glob(f"fit-{profiler.filename}*.txt")):
            context.say(f"The profiler's report is in {report}")
    return trainer


def _as_raised(error: ProcessRaisedException) -> Exception:
    """A spawned process passes on only the text of its traceback."""
    kind, _, message = str(error).strip().rpartition("\n")[2].partition(": ")
    known = {each.__name__: each for each in (UserError, Pruned, OSError)}
    return known.get(kind.rpartition(".")[2], RuntimeError)(message or kind)
