"""The one LightningModule: any network that maps token ids and lengths to logits."""

import time
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule
from pytorch_lightning.callbacks import Timer
from torch import Tensor, nn
from torch.optim.lr_scheduler import ReduceLROnPlateau
from torchmetrics import CatMetric

from sentiment_lab.errors import UserError
from sentiment_lab.models.classifier import Outputs
from sentiment_lab.scoring.metrics import goodness
from sentiment_lab.tasks.task import Task
from sentiment_lab.text.vocabulary import PADDING, UNKNOWN
from sentiment_lab.training.lightning.allocator import release_memory
from sentiment_lab.training.lightning.datamodule import Minibatch
from sentiment_lab.training.lightning.losses import Criterion, Loss
from sentiment_lab.training.lightning.optimizers import Optimizer

_SECONDS_TO_CREEP = 30  # in a long epoch, the heap is trimmed this often


class SentimentModule(LightningModule):
    """Trains a network on a task's loss, and logs the task's scores at each validation.

    It logs `train_loss`, `val_loss` and such as `val_accuracy`; in a test, `test_*` likewise.
    """

    class_weights: Tensor

    def __init__(
        self,
        network: nn.Module,
        task: Task,
        optimizer: Optimizer,
        loss: Loss,
        class_weights: Tensor,
        word_dropout: float,
        seed: int,
    ) -> None:
        super().__init__()
        self.network, self.task, self.optimizer = network, task, optimizer
        self.criterion = Criterion(loss, task)
        self.word_dropout, self.seed = word_dropout, seed
        self.register_buffer("class_weights", class_weights)
        # Every process validates on all rows, so there is nothing to gather from the others.
        self.logits, self.targets = (CatMetric("disable", sync_on_compute=False) for _ in range(2))
        # Plain lists: a call to `self.log` in every step would double a small model's step time.
        self.losses: dict[str, list[tuple[Tensor, int]]] = {"train": [], "val": []}
        self._released = time.monotonic()
        self._plateau: ReduceLROnPlateau | None = None
        self._validated: dict[str, float] = {}  # the scores of this epoch, once it has any

    def forward(self, ids: Tensor, lengths: Tensor, *ratios: Tensor) -> Tensor:
        """`(texts, classes)`: the logits for the inputs of a batch."""
        return self.network(ids, lengths, *ratios)

    def setup(self, stage: str) -> None:
        # NCCL cannot add up sparse gradients across GPUs, and other accelerators may lack them.
        device, alone = self.trainer.strategy.root_device.type, self.trainer.world_size == 1
        possible = device == "cpu" or (device == "cuda" and alone)
        for layer in self.network.modules():
            if isinstance(layer, nn.Embedding):
                layer.sparse = self.optimizer.sparse and possible

    def configure_optimizers(self) -> Any:
        optimizer = self.optimizer.build(p for p in self.parameters() if p.requires_grad)
        steps = self.trainer.estimated_stepping_batches
        schedule = self.optimizer.scheduled(optimizer, steps, lambda at: self._progress(at, steps))
        if isinstance(schedule["scheduler"], ReduceLROnPlateau):
            self._plateau = schedule["scheduler"]
            schedule |= {"monitor": "val_loss", "strict": False}
        return [optimizer], [schedule]

    def lr_scheduler_step(self, scheduler: Any, metric: Any) -> None:
        # Lightning would step a plateau after the epoch's checkpoint, and a resume would lose that.
        if scheduler is not self._plateau:
            scheduler.step()

    def _progress(self, step: int, steps: float) -> float | None:
        """Towards whichever end is nearer: the last step, or that of trainer.max_time."""
        shares = [(step + 0.5) / steps] if np.isfinite(steps) else []
        for timer in vars(self.trainer)["callbacks"]:
            if isinstance(timer, Timer) and (left := timer.time_remaining()) is not None:
                spent = timer.time_elapsed()
                shares.append(self.trainer.strategy.broadcast(spent / max(spent + left, 1e-9)))
        return max(shares, default=None)

    def configure_gradient_clipping(
        self,
        optimizer: torch.optim.Optimizer,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: str | None = None,
    ) -> None:
        """As Lightning's own, which fails on sparse gradients."""
        if not gradient_clip_val:
            return
        grads = []
        for parameter in self.parameters():
            if (grad := parameter.grad) is not None:
                parameter.grad = grad = grad.coalesce() if grad.is_sparse else grad
                grads.append(grad.values() if grad.is_sparse else grad)
        shrink = (gradient_clip_val / nn.utils.get_total_norm(grads)).clamp(max=1)
        for grad in grads:
            if gradient_clip_algorithm == "value":
                grad.clamp_(-gradient_clip_val, gradient_clip_val)
            else:
                grad.mul_(shrink)

    def on_train_epoch_start(self) -> None:
        # Checkpoints hold no random state, so dropout follows from the seed and the epoch.
        entropy = np.random.SeedSequence([self.seed, self.current_epoch, self.global_rank])
        torch.manual_seed(int(entropy.generate_state(1)[0]))
        self.losses["train"].clear()
        self._validated = {}

    def training_step(self, batch: Minibatch) -> Tensor:
        (ids, lengths, *ratios), targets = batch
        if time.monotonic() - self._released > _SECONDS_TO_CREEP:
            self._released = time.monotonic()
            release_memory()
        if self.word_dropout:
            dropped = torch.rand(ids.shape, device=ids.device) < self.word_dropout
            ids = ids.masked_fill(dropped & (ids != PADDING), UNKNOWN)
            ratios = [part * ~dropped[..., None] for part in ratios]
        logits = self.network(ids, lengths, *ratios)
        losses = self.criterion(logits, targets, self.class_weights)
        self.losses["train"].append((losses.detach().sum(), len(targets)))
        return losses.mean()

    def on_train_epoch_end(self) -> None:
        release_memory()  # before the checkpoint, which takes much
        if not self._validated and self.losses["train"]:
            self.log("train_loss", self._mean_loss("train"))  # and notices a NaN
        if self._validated and self._plateau:
            score = goodness(self.task.metric, self._validated[f"val_{self.task.metric}"])
            self._plateau.step(
                self._validated["val_loss"] if self._plateau.mode == "min" else score
            )

    def on_validation_epoch_start(self) -> None:
        self.logits.reset()
        self.targets.reset()
        self.losses["val"].clear()

    def validation_step(self, batch: Minibatch) -> None:
        inputs, targets = batch
        logits = self.network(*inputs)
        self.losses["val"].append((self.task.losses(logits, targets).sum(), len(targets)))
        self.logits.update(logits.float())
        self.targets.update(targets)

    def on_validation_epoch_end(self) -> None:
        if self.trainer.sanity_checking:
            return
        if self.trainer.state.fn == "fit":
            self.log("train_loss", self._mean_loss("train"))
        order = getattr(vars(self.trainer)["datamodule"], "val_order", ())
        self._validated = self._scores("val", order)
        self.log_dict(self._validated)

    on_test_epoch_start, test_step = on_validation_epoch_start, validation_step

    def on_test_epoch_end(self) -> None:
        self.log_dict(self._scores("test"))

    def predict_step(self, batch: Minibatch) -> Tensor:
        """`(texts, classes)`: probabilities, without the calibration that a run would add."""
        logits = self.network(*batch[0]).float().numpy(force=True)
        return torch.from_numpy(self.task.probabilities(logits))

    def _scores(self, split: str, order: Any = ()) -> dict[str, float]:
        loss = self._mean_loss("val")
        logits = self.logits.compute().numpy(force=True)
        targets = self.targets.compute().numpy(force=True)
        targets = targets.astype(np.int64) if targets.ndim == 1 else self.task.classes(targets)
        if len(order) == len(logits):  # as in the split, so that the folds are the record's
            logits, targets = logits[order], targets[order]
        metrics = self.task.rank(Outputs(logits, np.ones(len(logits), bool)), targets)
        return {f"{split}_loss": loss} | {f"{split}_{name}": v for name, v in metrics.items()}

    def _mean_loss(self, split: str) -> float:
        sums, rows = zip(*self.losses[split], strict=True)
        loss = float(torch.stack(sums).float().sum()) / sum(rows)
        if not np.isfinite(loss):
            raise UserError(
                f"The loss became {'NaN' if np.isnan(loss) else 'infinite'} in epoch "
                f"{self.current_epoch + 1}. Lower optimizer.lr, or set trainer.gradient_clip_val=1."
            )
        return loss
