"""The settings that all networks train by, and the one way that they are trained."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, Any, ClassVar

import torch
from pytorch_lightning import Callback
from typing_extensions import Doc

from sentiment_lab.data.corpus import Split
from sentiment_lab.models.devices import choose_device
from sentiment_lab.models.fast.onednn import cpu_has_bfloat16
from sentiment_lab.models.runner import Runner
from sentiment_lab.settings import Count
from sentiment_lab.tasks.task import ClassWeights
from sentiment_lab.training.budget import time_to_train
from sentiment_lab.training.learner import Context, TrainingData
from sentiment_lab.training.lightning.allocator import reusing_memory
from sentiment_lab.training.lightning.datamodule import EncodedSplit, SentimentData
from sentiment_lab.training.lightning.losses import Loss, TaskLoss
from sentiment_lab.training.lightning.module import SentimentModule
from sentiment_lab.training.lightning.optimizers import Optimizer, as_optimizer
from sentiment_lab.training.lightning.settings import TrainerSettings, device_request, own_copy
from sentiment_lab.training.lightning.trainer import run_trainer

_UNDER_A_SCHEDULE = Doc("Or write optimizer=torch, and its class as optimizer.algorithm._target_.")


@dataclass(frozen=True)
class Patience:
    """The `early_stopping.*` settings."""

    patience: Count | None  # epochs without a better score; None never stops early


@dataclass(frozen=True, kw_only=True)
class NetworkLearner:
    """The base of every learner that trains with Lightning."""

    optimizer: Annotated[Optimizer | partial[Any], _UNDER_A_SCHEDULE]
    trainer: partial[Any]
    early_stopping: Patience
    batch_size: Count
    max_length: Count
    class_weights: ClassWeights
    loss: Loss = field(default_factory=TaskLoss)
    callbacks: Mapping[str, Callback | None] | Callback | None = None

    depends_on_seed: ClassVar[bool] = True
    large: ClassVar[bool] = False  # as `choose_device` means it

    def __post_init__(self) -> None:
        # Now, so that a sweep fails before its first job.
        TrainerSettings.of(self.trainer, self.callbacks).check()
        as_optimizer(self.optimizer).check()

    def untrained(
        self, data: TrainingData, test: Split, context: Context
    ) -> tuple[SentimentModule, SentimentData]:
        """The module and the data module, for a Trainer of the caller's own."""
        raise NotImplementedError

    @property
    def device(self) -> str:
        """Where it trains on this machine; of several devices, the first."""
        return choose_device(device_request(self.trainer.keywords), self.large)

    def precision(self, network: torch.nn.Module, context: Context) -> str:
        """Null means bfloat16 where the hardware has it, which is several times as fast."""
        given, device = self.trainer.keywords.get("precision"), self.device.partition(":")[0]
        if device == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = device == "cpu" and cpu_has_bfloat16()
        wanted = str(given or ("bf16-mixed" if native else "32-true"))
        # CUDA's autocast runs these layers in float16 in any case, which needs loss scaling.
        recurrent = any(isinstance(layer, torch.nn.RNNBase) for layer in network.modules())
        if device == "cuda" and recurrent and wanted in ("bf16", "bf16-mixed"):
            context.say("On CUDA, recurrent layers have no bf16-mixed: this trains in 16-mixed.")
            wanted = "16-mixed"
        return wanted if wanted == str(given) else context.choose("trainer.precision", wanted)

    def lightning_parts(
        self,
        runner: Runner,
        examples: tuple[EncodedSplit, EncodedSplit],
        data: TrainingData,
        context: Context,
        word_dropout: float = 0.0,
        test: EncodedSplit | None = None,
    ) -> tuple[SentimentModule, SentimentData]:
        """The module around the runner's network, and the data module of the examples."""
        weights = torch.tensor(data.task.class_weights(self.class_weights), dtype=torch.float32)
        optimizer, loss = as_optimizer(self.optimizer), own_copy(self.loss, "loss")
        module = SentimentModule(
            runner.network.train(), data.task, optimizer, loss, weights, word_dropout, context.seed
        )
        return module, SentimentData(*examples, runner, self.batch_size, context.seed, test)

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
        given, network, device = self.trainer.keywords, runner.network, self.device
        options: dict[str, Any] = {
            "accelerator": device.partition(":")[0],
            "precision": self.precision(network, context),
        }
        if not given.get("max_epochs"):
            options["max_epochs"] = context.choose("trainer.max_epochs", usual_epochs)
        allowed = None
        if context.deadline and not given.get("max_time"):
            network.to(device)  # scoring is timed where it will happen
            # The last validation comes on top of the scoring.
            deadline = replace(context.deadline, texts=context.deadline.texts + len(data.val))
            allowed = time_to_train(runner, examples[0].tokens, len(data.task.labels), deadline)
            network.cpu()
            options["max_time"] = {"seconds": allowed}
        settings = TrainerSettings.of(self.trainer, self.callbacks) | options
        parts = self.lightning_parts(runner, examples, data, context, word_dropout)
        started = time.monotonic()
        with reusing_memory():
            run_trainer(settings, *parts, self.early_stopping.patience, context)
        network.float().cpu()
        if allowed and time.monotonic() - started >= allowed:
            context.choose("trainer.max_time", options["max_time"])
            context.say(f"The budget held its training to {allowed} s, apart from validation.")
