"""The options of the `loss` group."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor, nn

from sentiment_lab.settings import Rate
from sentiment_lab.tasks.task import Task


@dataclass(frozen=True)
class TaskLoss:
    """The task's own loss: for classes, the cross-entropy."""

    label_smoothing: Rate = 0.0  # the share of each target that is spread over all classes


# A user's own takes logits and targets, and gives a loss for each row or one for the batch.
Loss = TaskLoss | Callable[..., Any]


class Criterion(nn.Module):
    """The training loss of a batch, row by row where the loss allows, with the classes' weights."""

    def __init__(self, loss: Loss, task: Task) -> None:
        super().__init__()
        self.loss, self.task = loss, task
        self.undecided = float(task.probabilities(np.zeros((1, len(task.labels))))[0, 0])
        if getattr(loss, "reduction", None) == "mean":  # as torch's losses have it
            vars(loss)["reduction"] = "none"

    def forward(self, logits: Tensor, targets: Tensor, class_weights: Tensor) -> Tensor:
        """`(rows,)`."""
        if isinstance(self.loss, TaskLoss):
            losses = self.task.losses(logits, targets, class_weights)
            if not self.loss.label_smoothing:
                return losses
            flat = class_weights.new_full(logits.shape, self.undecided)
            spread = self.task.losses(logits, flat, class_weights)
            return losses + self.loss.label_smoothing * (spread - losses)
        wanted = targets if targets.ndim == 1 else targets.to(class_weights.dtype)
        losses = self.loss(logits.to(class_weights.dtype), wanted)
        if losses.ndim == 0:
            return losses.expand(len(targets))
        weights = self.task.row_weights(wanted, class_weights)
        return losses.reshape(len(targets), -1).mean(dim=1) * weights
