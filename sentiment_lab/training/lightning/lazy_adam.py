"""Adam for large embeddings."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.adamw import adamw


class LazyAdam(torch.optim.Optimizer):
    """torch's fused Adam or AdamW, which for a sparse gradient steps only the rows it names."""

    def __init__(
        self,
        parameters: Iterable[Tensor],
        lr: float,
        betas: Sequence[float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        decoupled: bool = False,
    ) -> None:
        settings = {"lr": lr, "betas": tuple(betas), "eps": eps, "weight_decay": weight_decay}
        super().__init__(parameters, settings | {"decoupled": decoupled})

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                self._step(self.defaults | group)  # a checkpoint of format 1 holds only the rate
        return loss

    def _step(self, group: dict[str, Any]) -> None:
        columns, gathered = [], []
        for parameter in group["params"]:
            if (grad := parameter.grad) is None:
                continue
            if not (state := self.state[parameter]):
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
        (adamw if group["decoupled"] else adam)(
            values, grads, means, squares, [], steps, fused=True, amsgrad=False, maximize=False,
            lr=group["lr"], beta1=group["betas"][0], beta2=group["betas"][1], eps=group["eps"],
            weight_decay=group["weight_decay"],
        )  # fmt: skip
        for tensor, rows, part in gathered:
            tensor.index_copy_(0, rows, part)
