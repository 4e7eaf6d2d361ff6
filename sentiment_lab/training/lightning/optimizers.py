"""The options of the `optimizer` group, each with its schedule."""

import inspect
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, Literal

import torch
from torch import Tensor
from torch.optim.lr_scheduler import CyclicLR, LambdaLR, OneCycleLR

from sentiment_lab.errors import UserError
from sentiment_lab.settings import NonNegative, Positive, Rate
from sentiment_lab.training.lightning.lazy_adam import LazyAdam

_WARM_UP = 0.1


@dataclass(frozen=True)
class Optimizer:
    """The settings of an optimizer and its schedule. A subclass says which optimizer."""

    lr: Positive
    schedule: Literal["linear", "cosine", "constant"] | partial[Any]  # or a torch scheduler
    lazy: bool  # a step touches only the embedding rows of the words in its batch
    # How often a torch scheduler steps. None: each epoch, unless it is one of the cyclic ones.
    interval: Literal["epoch", "step"] | None = field(default=None, kw_only=True)

    def build(self, parameters: Iterable[Tensor]) -> torch.optim.Optimizer:
        """A new optimizer for those parameters."""
        raise NotImplementedError

    @property
    def sparse(self) -> bool:
        """Whether an embedding's gradient may be sparse."""
        return self.lazy

    def scheduled(
        self,
        optimizer: torch.optim.Optimizer,
        steps: float,
        progress: Callable[[int], float | None],
    ) -> dict[str, Any]:
        """The scheduler, as Lightning wants it. `progress` is the share of training at a step."""
        if isinstance(self.schedule, str):
            scheduler = LambdaLR(optimizer, lambda step: self.rate_factor(progress(step)))
            return {"scheduler": scheduler, "interval": "step"}
        unsaid = not {"total_steps", "epochs"} & self.schedule.keywords.keys()
        if unsaid and "total_steps" in inspect.signature(self.schedule).parameters:
            if math.isinf(steps):
                raise UserError("This scheduler needs an end. Set trainer.max_epochs to 1 or more.")
            scheduler = self.schedule(optimizer, total_steps=steps)
        else:
            scheduler = self.schedule(optimizer)
        usual = "step" if isinstance(scheduler, OneCycleLR | CyclicLR) else "epoch"
        return {"scheduler": scheduler, "interval": self.interval or usual}

    def rate_factor(self, progress: float | None) -> float:
        """Up from zero over the first tenth of training, then down to zero at its end."""
        if self.schedule == "constant" or progress is None:
            return 1.0
        left = max((1 - progress) / (1 - _WARM_UP), 0.0)
        if self.schedule == "cosine" and left < 1:
            left = (1 - math.cos(math.pi * left)) / 2
        return min(progress / _WARM_UP, left)

    def check(self) -> None:
        """Build it once, so that a sweep fails before its first job."""
        if self.interval and isinstance(self.schedule, str):
            raise UserError(
                f"optimizer.schedule={self.schedule} moves at every step. "
                "Leave out optimizer.interval, which is for a torch scheduler."
            )
        try:
            self.scheduled(self.build([torch.zeros(1, 1, requires_grad=True)]), 100, lambda _: None)
        except (TypeError, ValueError) as error:
            raise UserError(f"torch refuses the optimizer.* settings: {error}") from error


@dataclass(frozen=True)
class SGD(Optimizer):
    """Stochastic gradient descent."""

    momentum: Rate
    weight_decay: NonNegative = field(default=0.0, kw_only=True)

    def build(self, parameters: Iterable[Tensor]) -> torch.optim.Optimizer:
        return torch.optim.SGD(parameters, self.lr, self.momentum, weight_decay=self.weight_decay)

    @property
    def sparse(self) -> bool:
        return self.lazy and not self.weight_decay  # torch cannot add a decay to a sparse gradient


@dataclass(frozen=True, kw_only=True)
class Adam(Optimizer):
    """Adam, whose weight decay is an L2 penalty on the gradient."""

    betas: tuple[Rate, Rate] = (0.9, 0.999)
    eps: Positive = 1e-8
    weight_decay: NonNegative = 0.0

    decoupled: ClassVar[bool] = False

    def build(self, parameters: Iterable[Tensor]) -> torch.optim.Optimizer:
        return LazyAdam(
            parameters, self.lr, self.betas, self.eps, self.weight_decay, self.decoupled
        )


@dataclass(frozen=True, kw_only=True)
class AdamW(Adam):
    """Adam, whose weight decay shrinks the weights directly (Loshchilov and Hutter, 2019)."""

    decoupled = True


@dataclass(frozen=True, kw_only=True)
class TorchOptimizer(Optimizer):
    """Any subclass of `torch.optim.Optimizer`, under a schedule."""

    algorithm: partial[Any]

    def build(self, parameters: Iterable[Tensor]) -> torch.optim.Optimizer:
        return self.algorithm(parameters, lr=self.lr)

    def check(self) -> None:
        if "lr" in self.algorithm.keywords:
            raise UserError("Write optimizer.lr in place of optimizer.algorithm.lr.")
        super().check()
        if self.lazy:
            weight = torch.zeros(1, 1, requires_grad=True)
            weight.grad = torch.ones(1, 1).to_sparse(1)
            try:
                self.build([weight]).step(lambda: 0.0)
            except RuntimeError as error:
                raise UserError(f"Set optimizer.lazy=false for this optimizer: {error}") from error


@dataclass(frozen=True, kw_only=True)
class _AsGiven(Optimizer):
    algorithm: partial[Any]

    def build(self, parameters: Iterable[Tensor]) -> torch.optim.Optimizer:
        return self.algorithm(parameters)


def as_optimizer(given: Optimizer | partial[Any]) -> Optimizer:
    """A bare torch optimizer runs as it would anywhere: at its own, constant rate."""
    return _AsGiven(1.0, "constant", False, algorithm=given) if callable(given) else given
