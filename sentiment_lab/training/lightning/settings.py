"""From the `trainer.*` settings and the `callbacks` group to a Trainer."""

import copy
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import ProgressBar, StochasticWeightAveraging

from sentiment_lab.errors import UserError
from sentiment_lab.models.devices import trainer_request
from sentiment_lab.training.lightning.callbacks import AtomicCheckpoints
from sentiment_lab.training.lightning.quiet import OneMachine, tamed
from sentiment_lab.training.loggers import members


@dataclass(frozen=True)
class TrainerSettings:
    """One fit's own copy of them, since callbacks and profilers keep state."""

    kind: Any  # Lightning's Trainer, or a subclass
    options: dict[str, Any]
    callbacks: list[Callback]  # the user's

    @classmethod
    def of(cls, trainer: partial[Any], callbacks: Any) -> "TrainerSettings":
        """From the two settings, as the config builds them."""
        options = own_copy(trainer.keywords, "trainer")
        given = members([options.pop("callbacks", None), own_copy(callbacks, "callbacks")])
        for each in given:
            if not isinstance(each, Callback):
                raise UserError(f"callbacks holds {each!r}. Name a Callback with _target_.")
            if isinstance(each, StochasticWeightAveraging):
                raise UserError(
                    "A run keeps its best validated epoch, and StochasticWeightAveraging's weights "
                    "are never validated. Use Lightning's WeightAveraging or EMAWeightAveraging."
                )
        return cls(trainer.func, options, given)

    def __or__(self, options: dict[str, Any]) -> "TrainerSettings":
        return replace(self, options=self.options | options)

    def check(self) -> None:
        """Refuse what no machine would take. This one may lack the GPUs that the jobs will have."""
        options, strategy = self.options, str(self.options.get("strategy", "auto"))
        for key in ("max_epochs", "max_steps", "limit_train_batches", "limit_val_batches"):
            if options.get(key) == 0:
                raise UserError(f"trainer.{key}=0 leaves no trained epoch to choose. Raise it.")
        if options.get("barebones"):
            raise UserError(
                "trainer.barebones=true turns off the logging by which an epoch is chosen. Use "
                "trainer.enable_checkpointing=false and trainer.enable_progress_bar=false."
            )
        if options.get("num_nodes", 1) != 1 or not re.match("auto$|ddp", strategy):
            raise UserError(
                "A run trains on one machine, with trainer.strategy=auto or ddp. "
                "To use more machines, spread a sweep's runs over them with hydra/launcher."
            )
        device_request(options)
        with tamed():
            (self | {"accelerator": "cpu", "devices": 1, "logger": False}).build([])

    def build(self, ours: Sequence[Callback]) -> Trainer:
        """A Trainer on one machine. Our callbacks come last, to see what the user's have logged."""
        strategy = str(self.options.get("strategy", "auto"))

        def build(strategy: str) -> Trainer:
            plugins = [AtomicCheckpoints(), OneMachine(), *members(self.options.get("plugins"))]
            fixed = {
                "strategy": strategy,
                "callbacks": [*self.callbacks, *ours],
                "plugins": plugins,
                "enable_progress_bar": self.has_own_bar,
                "use_distributed_sampler": False,
            }
            return self.kind(**self.options | fixed)

        try:
            if strategy == "auto" and (built := build(strategy)).num_devices == 1:
                return built
            # Plain "ddp" would start this whole command again in each process.
            return build(re.sub("^(auto|ddp)(?=$|_find)", "ddp_spawn", strategy))
        except Exception as error:  # Lightning refuses settings with many kinds of error
            raise UserError(f"Lightning refuses the trainer.* settings: {error}") from error

    @property
    def has_own_bar(self) -> bool:
        """Whether one of the user's callbacks shows the progress."""
        return any(isinstance(each, ProgressBar) for each in self.callbacks)


def device_request(options: dict[str, Any]) -> str:
    """The device that a Trainer's arguments ask for."""
    return trainer_request(options.get("accelerator", "auto"), options.get("devices", "auto"))


def own_copy(part: Any, key: str) -> Any:
    """A copy of a setting's objects, so that no fit sees what another has left in them."""
    try:
        return copy.deepcopy(part)
    except TypeError as error:
        raise UserError(
            f"Each fit needs its own copy of {key}, and it cannot be copied: {error}. "
            "Open files and connections when training starts, not in __init__."
        ) from error
