"""The arguments of every command that loads a model."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

import sentiment_lab

if TYPE_CHECKING:
    from sentiment_lab.inference.model import Model


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "run", type=Path, metavar="RUN", help="a run's folder, or a folder of runs for its best one"
    )
    add_code_argument(parser)


def add_code_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow-code",
        type=Path,
        metavar="DIR",
        help="the folder of your own classes, if the model uses any",
    )


def load_model(arguments: argparse.Namespace) -> "Model":
    return sentiment_lab.load(arguments.run, arguments.allow_code)
