"""A user's own optimizer, scheduler, loss, callback and logger, each of which keeps some state."""

from pathlib import Path

import torch
from pytorch_lightning import Callback
from pytorch_lightning.loggers import Logger


class Momentum(torch.optim.SGD):
    def __init__(self, params, lr):
        super().__init__(params, lr, momentum=0.9)


class NeverContent(torch.optim.lr_scheduler.ReduceLROnPlateau):
    def __init__(self, optimizer):
        super().__init__(optimizer, factor=0.5, patience=0, threshold=1)


class Scaled(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = torch.nn.Parameter(torch.ones(()))

    def forward(self, logits, targets):
        return torch.nn.functional.cross_entropy(logits * self.scale, targets)


class Counting(Callback):
    batches = 0

    def on_train_batch_end(self, *_):
        self.batches += 1

    def on_train_epoch_end(self, trainer, module):
        module.log_dict({"batches": self.batches, "loss_scale": module.criterion.loss.scale})
        trainer.loggers[-1].log_metrics({"rate": trainer.optimizers[0].param_groups[0]["lr"]})

    def state_dict(self):
        return {"batches": self.batches}

    def load_state_dict(self, state_dict):
        self.batches = state_dict["batches"]


class Lines(Logger):
    name = version = "lines"

    def __init__(self, save_dir):
        self.path = Path(save_dir, "lines.txt")

    def log_hyperparams(self, params):
        pass

    def log_metrics(self, metrics, step=None):
        with self.path.open("a") as file:
            print(*metrics, file=file)
