"""What happens around each epoch: the bar, the record, the best weights and the checkpoint."""

import io
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.callbacks import EarlyStopping
from pytorch_lightning.plugins import TorchCheckpointIO

from sentiment_lab.files import atomic
from sentiment_lab.runs.history import COLUMNS, write_history
from sentiment_lab.terminal import progress
from sentiment_lab.training.learner import Context


def best_epoch(epochs: Sequence[Mapping[str, float]], metric: str) -> Mapping[str, float]:
    """Small validation sets often tie on the metric; then the lower loss decides."""
    return max(epochs, key=lambda row: (round(row[f"val_{metric}"], 6), -row["val_loss"]))


class Epochs(Callback):
    """Reports and records each epoch, and ends training with the best one's weights."""

    def __init__(self, context: Context, metric: str, folder: Path) -> None:
        self.context, self.metric, self.folder = context, metric, folder
        self.epochs: list[dict[str, float]] = []
        self.best_weights: dict[str, torch.Tensor] = {}

    def state_dict(self) -> dict[str, Any]:
        return {"epochs": self.epochs, "best_weights": self.best_weights}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.epochs, self.best_weights = state_dict["epochs"], state_dict["best_weights"]

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.started = time.perf_counter()

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        if trainer.global_step == trainer.max_steps:
            trainer.should_stop = True  # only then does Lightning validate a partial epoch

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        if trainer.sanity_checking:
            return
        epoch, metric, now = trainer.current_epoch + 1, self.metric, time.perf_counter()
        logged = {name: float(v) for name, v in trainer.callback_metrics.items() if name in COLUMNS}
        row = logged | {"epoch": epoch, "seconds": now - self.started}
        self.started = now
        self.epochs.append(row)
        best = best_epoch(self.epochs, metric)
        if improved := best is row:
            frozen = {name for name, w in module.named_parameters() if not w.requires_grad}
            weights = (each for each in module.state_dict().items() if each[0] not in frozen)
            self.best_weights = {name: w.to("cpu", copy=True) for name, w in weights}
        if trainer.is_global_zero:
            write_history(self.folder, self.epochs)
            for log in self.context.loggers:
                log.epoch(row)
            self.context.say(
                f"epoch {epoch:>2}  train loss {row['train_loss']:.4f}  "
                f"val loss {row['val_loss']:.4f}  val {metric} {row[f'val_{metric}']:.2%}  "
                f"{row['seconds']:.1f} s{'  *' if improved else ''}"
            )
        if self.context.on_epoch:
            self.context.on_epoch(epoch, best[f"val_{metric}"])

    def on_fit_end(self, trainer: Trainer, module: LightningModule) -> None:
        module.load_state_dict(self.best_weights, strict=False)


class StopEarly(EarlyStopping):
    """Lightning's early stopping, safe to resume."""

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        # A run that was killed just after it stopped must not go on when resumed.
        trainer.should_stop = self.wait_count >= self.patience


class StopAfter(Callback):
    """Ends training after an epoch, without shortening the learning rate's schedule."""

    def __init__(self, epoch: int) -> None:
        self.epoch = epoch

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        trainer.should_stop |= trainer.current_epoch + 1 >= self.epoch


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
        content = io.BytesIO()  # written by Python, so that a full disk is an OSError
        torch.save(checkpoint, content)
        with atomic(Path(path)) as draft:
            draft.write_bytes(content.getbuffer())
