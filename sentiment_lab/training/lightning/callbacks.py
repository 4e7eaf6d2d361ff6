"""What happens around each epoch: the bar, the record, the best weights and the checkpoint."""

import math
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.callbacks import ModelCheckpoint, WeightAveraging
from pytorch_lightning.plugins import TorchCheckpointIO

from sentiment_lab.files import atomic
from sentiment_lab.runs.history import COLUMNS, write_history
from sentiment_lab.scoring.metrics import goodness, in_words
from sentiment_lab.terminal import progress
from sentiment_lab.training.learner import Context
from sentiment_lab.training.lightning.logs import LatestValues
from sentiment_lab.training.loggers import LightningLog


def best_epoch(
    epochs: Sequence[Mapping[str, float]], metric: str, tolerance: float
) -> Mapping[str, float]:
    """The row with the best score, of which a tie goes to the lower loss.

    With a tolerance it is the last row within that of the best: the difference is mere chance.
    """
    key = f"val_{metric}"
    best = max(epochs, key=lambda row: (round(goodness(metric, row[key]), 6), -row["val_loss"]))
    if not tolerance:
        return best
    return next(row for row in reversed(epochs) if row[key] >= best[key] - tolerance - 1e-6)


class Epochs(Callback):
    """Reports and records each epoch, and ends training with the best one's weights."""

    def __init__(
        self, context: Context, metric: str, tolerance: float, latest: LatestValues
    ) -> None:
        self.context, self.latest = context, latest
        self.metric, self.tolerance = metric, tolerance
        self.epochs: list[dict[str, float]] = []  # a row for each validation
        self.best_weights: dict[str, torch.Tensor] = {}
        self._averaged: dict[str, torch.Tensor] = {}
        self._unreported = False

    def state_dict(self) -> dict[str, Any]:
        return {"epochs": self.epochs, "best_weights": self.best_weights}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.epochs, self.best_weights = state_dict["epochs"], state_dict["best_weights"]

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.started = time.perf_counter()

    def on_train_batch_start(self, trainer: Trainer, *_: Any) -> None:
        self._report(trainer)  # a validation in mid-epoch

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        if trainer.global_step == trainer.max_steps:
            trainer.should_stop = True  # only then does Lightning validate a partial epoch

    def on_validation_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        # Averaged weights are in the module only while it is validated.
        if any(isinstance(each, WeightAveraging) for each in vars(trainer)["callbacks"]):
            self._averaged = _weights(module)

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        if trainer.sanity_checking:
            return
        now = time.perf_counter()
        own = {"epoch": trainer.current_epoch + 1, "seconds": now - self.started}
        self.epochs.append(self.latest.numbers(trainer) | own)
        self.started, self._unreported = now, True
        if best_epoch(self.epochs, self.metric, self.tolerance) is self.epochs[-1]:
            self.best_weights = self._averaged or _weights(module)

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._report(trainer)

    def on_fit_end(self, trainer: Trainer, module: LightningModule) -> None:
        module.load_state_dict(self.best_weights, strict=False)

    def _report(self, trainer: Trainer) -> None:
        """Not at the validation itself, since callbacks may log more at the end of the epoch."""
        if not self._unreported:
            return
        self._unreported, metric, row = False, self.metric, self.epochs[-1]
        row |= {name: v for name, v in self.latest.numbers(trainer).items() if name not in COLUMNS}
        best = best_epoch(self.epochs, metric, self.tolerance)
        if trainer.is_global_zero:
            write_history(self.latest.folder, self.epochs)
            for log in self.context.loggers:
                if not isinstance(log, LightningLog):  # which the Trainer feeds itself
                    log.epoch(row)
            score = in_words(metric, row[f"val_{metric}"])
            self.context.say(
                f"epoch {row['epoch']:>2}  train loss {row['train_loss']:.4f}  "
                f"val loss {row['val_loss']:.4f}  val {metric} {score}  "
                f"{row['seconds']:.1f} s{'  *' if best is row else ''}"
            )
        if self.context.on_epoch:
            self.context.on_epoch(int(row["epoch"]), max(self.curve))

    @property
    def curve(self) -> list[float]:
        """The score at each validation, with the sign that makes higher better."""
        return [goodness(self.metric, row[f"val_{self.metric}"]) for row in self.epochs]


def _weights(module: LightningModule) -> dict[str, torch.Tensor]:
    frozen = {name for name, weight in module.named_parameters() if not weight.requires_grad}
    weights = (each for each in module.state_dict().items() if each[0] not in frozen)
    return {name: weight.to("cpu", copy=True) for name, weight in weights}


class StopEarly(Callback):
    """Ends training after some epochs without a better score, however often each is validated."""

    def __init__(self, recorder: Epochs, patience: int) -> None:
        self.recorder, self.patience = recorder, patience

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        # A run that was killed just after it stopped must not go on when resumed.
        self.on_train_epoch_end(trainer, module)

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        if rows := self.recorder.epochs:
            first_best = rows[self.recorder.curve.index(max(self.recorder.curve))]
            spent = rows[-1]["epoch"] - first_best["epoch"] >= self.patience
            trainer.should_stop |= trainer.strategy.reduce_boolean_decision(spent, all=False)


class NoValidation(Callback):
    """Stands in for validation where all rows train, and ends at an epoch if one is known.

    Ending there does not shorten the learning rate's schedule.
    """

    def __init__(self, last_epoch: int | None) -> None:
        self.last_epoch = last_epoch or math.inf

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        # A callback that looks a score up finds NaN, which is never better or worse.
        scores = (name for name in COLUMNS if name.startswith("val_"))
        trainer.callback_metrics.update(dict.fromkeys(scores, torch.tensor(math.nan)))

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        trainer.should_stop |= trainer.current_epoch + 1 >= self.last_epoch


class ResumeCheckpoint(ModelCheckpoint):
    """The state after each epoch. A class of its own, so that a user's can stand beside it."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            path.parent, path.stem, enable_version_counter=False, save_on_train_epoch_end=True
        )


class Bar(Callback):
    """A progress bar for each epoch."""

    bar: Any = None

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        if trainer.is_global_zero:
            title = f"epoch {trainer.current_epoch + 1}"
            self.bar = progress(total=trainer.num_training_batches, desc=title, unit="batch")

    def on_train_batch_end(self, *_: Any) -> None:
        if self.bar is not None:
            self.bar.update()

    def on_validation_start(self, trainer: Trainer, module: LightningModule) -> None:
        if trainer.is_last_batch:
            self.on_train_epoch_end()  # before the epoch's line is printed

    def on_train_epoch_end(self, *_: Any) -> None:
        if self.bar is not None:
            self.bar.close()

    def on_exception(self, *_: Any) -> None:
        self.on_train_epoch_end()


class AtomicCheckpoints(TorchCheckpointIO):
    """Lightning's own write is atomic only if the temp folder is on the same file system."""

    def save_checkpoint(self, checkpoint: Any, path: Any, storage_options: Any = None) -> None:
        with atomic(Path(path)) as draft, draft.open("wb") as file:
            try:
                torch.save(checkpoint, file)
            except RuntimeError as error:  # closing its archive hides a full disk's OSError
                raise error.__context__ or error from None
