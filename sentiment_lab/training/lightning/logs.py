"""Catching what callbacks log, for `metrics.csv`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pytorch_lightning import Trainer
from pytorch_lightning.loggers import Logger


class LatestValues(Logger):
    """A logger that every Trainer has, since stock callbacks refuse to run without one."""

    name = version = ""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.values: dict[str, Any] = {}

    @property
    def save_dir(self) -> str:
        return str(self.folder)

    def log_hyperparams(self, params: Any, *args: Any, **kwargs: Any) -> None:
        """The run's config has them."""

    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        self.values |= metrics

    def numbers(self, trainer: Trainer) -> dict[str, float]:
        """The last value of each number that went to the module's `log`, or to the loggers."""
        found = self.values | dict(trainer.callback_metrics)
        return {name: float(value) for name, value in found.items() if name != "epoch"}
