"""What torch offers of oneDNN and the processor only under private names.

Any release may drop those names, so each has a slower way that is always there.
"""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

_ROWS = 64  # with fewer, oneDNN's call costs more than it saves


def cpu_has_bfloat16() -> bool:
    """Whether the processor computes in bfloat16 itself. False if torch cannot tell."""
    supported = getattr(torch.cpu, "_is_avx512_bf16_supported", None)
    return bool(supported and supported())


def onednn_linear() -> AbstractContextManager[Any]:
    """Within this, linear layers on the CPU use oneDNN's kernel, which has no gradient.

    It is the one that torch's compiler picks, and on AMD's processors twice as fast as MKL's.
    """
    return _LinearByOneDNN() if _has_linear() else nullcontext()


def quickest_linear(inputs: Tensor) -> AbstractContextManager[Any]:
    """`onednn_linear` where it can serve: on the CPU, without gradients or autocast."""
    plain = inputs.is_cpu and not (torch.is_grad_enabled() or torch.is_autocast_enabled("cpu"))
    return onednn_linear() if plain else nullcontext()


def project(rows: Tensor, weight: Tensor) -> Tensor:
    """`rows @ weight.T` without a gradient, followed by one or more spare rows of zeros.

    oneDNN compiles a kernel for each new shape, and the spare rows keep the shapes few.
    """
    large = len(rows) >= _ROWS and rows.dtype == torch.float32 and _has_linear()
    step = max(_ROWS, 1 << len(rows).bit_length() - 5) if large else 1
    rows = torch.cat([rows, rows.new_zeros(step - len(rows) % step, rows.shape[1])])
    return _linear(rows, weight, None) if large else rows @ weight.T


@cache
def _has_linear() -> bool:
    try:
        _linear(torch.ones(1, 1), torch.ones(1, 1), torch.ones(1))
    except (AttributeError, RuntimeError):  # it is gone, or takes other arguments
        return False
    return True


def _linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


class _LinearByOneDNN(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is nn.functional.linear and len(args) == 3 and args[0].dtype == torch.float32:
            return _linear(*args)
        return func(*args, **kwargs or {})
