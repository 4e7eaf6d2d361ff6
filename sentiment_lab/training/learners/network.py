"""The settings that all networks train by, and the one way that they are trained."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import torch

from sentiment_lab.errors import UserError
from sentiment_lab.models.fast.onednn import cpu_has_bfloat16
from sentiment_lab.models.runner import Runner
from sentiment_lab.settings import Count
from sentiment_lab.tasks.classification import ClassWeights
from sentiment_lab.terminal import say
from sentiment_lab.training.learner import Context, Deadline, Pruned, TrainingData
from sentiment_lab.training.lightning.allocator import reusing_memory
from sentiment_lab.training.lightning.datamodule import EncodedSplit, SentimentData
from sentiment_lab.training.lightning.module import SentimentModule
from sentiment_lab.training.lightning.optimizers import Optimizer
from sentiment_lab.training.lightning.trainer import build_trainer, run_trainer

_TEXTS_TIMED = 48


@dataclass(frozen=True)
class Patience:
    """The `early_stopping.*` settings."""

    patience: Count | None  # epochs without a better score; None never stops early


@dataclass(frozen=True, kw_only=True)
class NetworkLearner:
    """The base of every learner that trains with Lightning."""

    optimizer: Optimizer
    trainer: partial[Any]
    early_stopping: Patience
    batch_size: Count
    max_length: Count
    class_weights: ClassWeights

    depends_on_seed: ClassVar[bool] = True

    def __post_init__(self) -> None:
        for key in ("max_epochs", "max_steps", "limit_train_batches", "limit_val_batches"):
            if self.trainer.keywords.get(key) == 0:
                raise UserError(f"trainer.{key}=0 leaves no trained epoch to choose. Raise it.")
        build_trainer(self.trainer, logger=False)  # so that a sweep fails before its first job

    def precision(self, context: Context) -> str:
        """Null means bfloat16 where the hardware has it, which is several times as fast."""
        if given := self.trainer.keywords.get("precision"):
            return str(given)
        if self.on_gpu:
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = cpu_has_bfloat16() and not torch.accelerator.is_available()
        return context.choose("trainer.precision", "bf16-mixed" if native else "32-true")

    @property
    def on_gpu(self) -> bool:
        return self.trainer.keywords.get("accelerator") != "cpu" and torch.cuda.is_available()

    @property
    def device(self) -> str:
        return "cuda" if self.on_gpu else "cpu"

    def train(
        self,
        runner: Runner,
        examples: tuple[EncodedSplit, EncodedSplit],
        data: TrainingData,
        context: Context,
        usual_epochs: int,
        word_dropout: float = 0.0,
    ) -> None:
        """Leaves the best epoch's weights in the runner's network, on the CPU."""
        train, val = examples
        options = self.trainer.keywords | {"precision": self.precision(context)}
        if not options.get("max_epochs"):
            options["max_epochs"] = context.choose("trainer.max_epochs", usual_epochs)
        allowed = None
        if context.deadline and not options.get("max_time"):
            allowed = _time_to_train(runner, examples, len(data.task.labels), context.deadline)
            options["max_time"] = {"seconds": allowed}
        weights = torch.tensor(data.task.class_weights(self.class_weights), dtype=torch.float32)
        network, started = runner.network.train(), time.monotonic()
        with reusing_memory():
            run_trainer(
                partial(self.trainer, **options),
                SentimentModule(
                    network, data.task, self.optimizer, weights, word_dropout, context.seed
                ),
                SentimentData(train, val, runner, self.batch_size, context.seed),
                self.early_stopping.patience,
                context,
            )
        network.float().cpu()
        if allowed and time.monotonic() - started >= allowed:
            context.choose("trainer.max_time", options["max_time"])
            context.say(f"The budget held its training to {allowed} s.")


def _time_to_train(
    runner: Runner, examples: tuple[EncodedSplit, EncodedSplit], classes: int, deadline: Deadline
) -> int:
    """What the deadline leaves, once the last validation and the scoring have had their time."""
    train, val = (part.tokens for part in examples)
    sample = train.select(np.linspace(0, len(train) - 1, _TEXTS_TIMED).astype(int))
    runner.outputs(sample.select([0]), classes)  # the first call is slow
    started = time.monotonic()
    runner.outputs(sample, classes)
    scoring = (time.monotonic() - started) / len(sample) * (len(val) + deadline.texts)
    left = deadline.at - time.monotonic() - scoring
    if left < scoring / 2:
        say(f"There is no time for this model: scoring it alone would take {scoring:.0f} s.")
        raise Pruned
    return max(round(left), 1)
