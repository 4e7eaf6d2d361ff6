"""The arguments of every command that loads a model."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

import sentiment_lab

if TYPE_CHECKING:
    from sentiment_lab.inference.model import Model


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    """`RUN` and `--allow-code`."""
    parser.set_defaults(device="cpu")  # for a command without `--device`
    parser.add_argument(
        "run",
        type=Path,
        metavar="RUN",
        help="a run's folder, a folder of runs for its best one, or an export",
    )
    add_code_argument(parser)


def add_device_argument(parser: argparse.ArgumentParser) -> None:
    """`--device`, for a command that labels texts."""
    parser.add_argument(
        "--device",
        metavar="D",
        help="cpu, cuda, cuda:1, mps or auto; default: the CPU, but a GPU for a transformer",
    )
    parser.set_defaults(device=None)


def add_code_argument(parser: argparse.ArgumentParser) -> None:
    """`--allow-code`."""
    parser.add_argument(
        "--allow-code",
        type=Path,
        metavar="DIR",
        help="the folder of your own classes, if the model uses any",
    )


def load_model(arguments: argparse.Namespace) -> "Model":
    """The model that those arguments name."""
    return sentiment_lab.load(arguments.run, arguments.allow_code, arguments.device)
