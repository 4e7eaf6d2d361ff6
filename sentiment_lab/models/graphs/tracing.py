"""A torch module as ONNX, by torch's own exporter."""

import logging
import warnings

import onnx
import torch
from torch import Tensor, nn

from sentiment_lab.errors import UserError
from sentiment_lab.importing import import_extra
from sentiment_lab.models.fast.dispatch import forget_recurrent_dispatch
from sentiment_lab.models.graphs.graph import OPSET


def trace(module: nn.Module, *examples: tuple[Tensor, dict[int, str]]) -> onnx.ModelProto:
    """Each example is one input, with names for those of its axes whose length may change."""
    import_extra("onnxscript", "onnx")
    device = next(module.parameters(), torch.empty(0)).device
    forget_recurrent_dispatch()
    quiet, level = logging.getLogger("torch.onnx"), logging.getLogger("torch.onnx").level
    quiet.setLevel(logging.ERROR)  # the exporter talks about its own insides
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                module.eval().cpu(),
                tuple(example for example, _ in examples),
                dynamic_shapes=tuple(axes for _, axes in examples),
                opset_version=OPSET,
                dynamo=True,
                verbose=False,
            )
            assert program is not None
            return program.model_proto
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise UserError(
            f"torch cannot write this network as ONNX: {cause}\n"
            "Use it through predict, serve or sentiment_lab.load instead."
        ) from error
    finally:
        quiet.setLevel(level)
        module.to(device)
