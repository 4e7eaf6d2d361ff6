"""A way round a fault in torch's ONNX exporter."""

import torch


def forget_recurrent_dispatch() -> None:
    """Call before each export, or a process can export a GRU or an LSTM only once.

    The exporter swaps in a kernel that takes any length, but torch remembers the earlier one.
    """
    for operator in (torch.ops.aten.gru.input, torch.ops.aten.lstm.input):
        getattr(operator, "_dispatch_cache", {}).clear()
