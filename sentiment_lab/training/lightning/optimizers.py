"""Optimizers and their schedule."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor
from torch.optim.adam import adam

from sentiment_lab.settings import Positive, Rate

_WARM_UP = 0.1


@dataclass(frozen=True)
class Optimizer:
    lr: Positive
    schedule: Literal["linear", "constant"]
    lazy: bool  # a step touches only the embedding rows of the words in its batch

    def build(self, parameters: Iterable[Tensor]) -> torch.optim.Optimizer:
        raise NotImplementedError

    def rate_factor(self, progress: float | None) -> float:
        """Up from zero over the first tenth of training, then down to zero at its end."""
        if self.schedule == "constant" or progress is None:
            return 1.0
        return max(min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP)), 0.0)


@dataclass(frozen=True)
class SGD(Optimizer):
    momentum: Rate

    def build(self, parameters: Iterable[Tensor]) -> torch.optim.Optimizer:
        return torch.optim.SGD(parameters, self.lr, self.momentum)


@dataclass(frozen=True)
class Adam(Optimizer):
    def build(self, parameters: Iterable[Tensor]) -> torch.optim.Optimizer:
        return LazyAdam(parameters, {"lr": self.lr})


class LazyAdam(torch.optim.Optimizer):
    """torch's fused Adam, which for a sparse gradient steps only the rows that it names."""

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                self._step([p for p in group["params"] if p.grad is not None], group["lr"])
        return loss

    def _step(self, parameters: list[Any], lr: float) -> None:
        columns, gathered = [], []
        for parameter in parameters:
            state, grad = self.state[parameter], parameter.grad
            if not state:
                state["step"] = torch.zeros((), device=parameter.device)
                state["mean"], state["square"] = (torch.zeros_like(parameter) for _ in range(2))
            whole = parts = [parameter, state["mean"], state["square"]]
            if grad.is_sparse:
                grad = grad.coalesce()
                rows, grad = grad.indices()[0], grad.values()
                parts = [tensor.index_select(0, rows) for tensor in whole]
                gathered += [
                    (tensor, rows, part) for tensor, part in zip(whole, parts, strict=True)
                ]
            # After a resume the step count is on the CPU, and the fused kernel wants it nearby.
            state["step"] = state["step"].to(parameter.device)
            columns.append((*parts, grad, state["step"]))
        values, means, squares, grads, steps = map(list, zip(*columns, strict=True))
        adam(
            values, grads, means, squares, [], steps, fused=True, lr=lr,
            beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0.0, amsgrad=False, maximize=False,
        )  # fmt: skip
        for tensor, rows, part in gathered:
            tensor.index_copy_(0, rows, part)
