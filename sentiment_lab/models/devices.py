"""Where a network computes: the one choice, for a run and for a loaded model."""

import re
from typing import Any, Protocol, runtime_checkable

from sentiment_lab.errors import UserError

_NAME = re.compile(r"auto|cpu|mps|(gpu|cuda)(:\d+)?")


@runtime_checkable
class Movable(Protocol):
    """A classifier that can score on another device than the CPU."""

    def move(self, wanted: str | None) -> bool:
        """Score from now on where `choose_device` says for that request. True if on a GPU."""


def choose_device(wanted: str | None, large: bool) -> str:
    """The device of this machine that a request comes to: "cpu", "mps" or such as "cuda:0".

    `large` is for a pretrained encoder. Only that gains from a Mac's GPU, on which small networks
    lose their fast paths; and with no request at all, only that leaves the CPU.
    """
    kind, _, number = check_name(wanted or ("auto" if large else "cpu")).partition(":")
    if kind == "cpu":
        return kind
    import torch

    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if kind != "mps" and int(number or 0) < gpus:
        return f"cuda:{int(number or 0)}"
    takes_mps = large if kind == "auto" else kind != "cuda" and not int(number or 0)
    if takes_mps and torch.backends.mps.is_available():
        return "mps"
    if kind == "auto":
        return "cpu"
    raise UserError(
        f"This machine has no device '{wanted}': torch finds {gpus or 'no'} CUDA GPU(s) here. "
        "Choose another with trainer.accelerator and trainer.devices in a run, or with --device."
    )


def check_name(wanted: str) -> str:
    """Refuse what is the name of no device on any machine."""
    if not _NAME.fullmatch(wanted):
        raise UserError(
            f"'{wanted}' is no device. Choose from: auto, cpu, gpu, cuda, mps, or such as cuda:1."
        )
    return wanted


def trainer_request(accelerator: Any, devices: Any) -> str:
    """What the Trainer's two settings ask for, as `--device` would: the first of their devices."""
    if accelerator not in ("auto", "cpu", "gpu", "cuda", "mps"):
        raise UserError(
            f"trainer.accelerator={accelerator} is not valid. "
            "Choose from: auto, cpu, gpu, cuda, mps."
        )
    text = ",".join(map(str, [*devices, ""])) if isinstance(devices, list) else str(devices)
    if re.fullmatch(r"auto|-1|[1-9]\d*", text):
        return str(accelerator)
    if not re.fullmatch(r"(\d+, ?)+\d*", text) or accelerator == "cpu":
        raise UserError(
            f"trainer.devices={devices} is not valid. Give a count, or a list of GPUs such as [1]."
        )
    return "mps" if accelerator == "mps" else f"gpu:{text.partition(',')[0]}"


def if_present(device: str) -> str:
    """The device that a run trained on, or the CPU on a machine that lacks it."""
    try:
        return choose_device(device, large=False)
    except UserError:
        return "cpu"
