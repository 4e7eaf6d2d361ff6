"""`resume DIR`"""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("folder", type=Path, metavar="DIR", help="a run's or a sweep's folder")
    parser.add_argument(
        "launcher",
        nargs="*",
        metavar="KEY=VALUE",
        help="other launcher settings, such as hydra.launcher.n_jobs=2 or hydra/launcher=basic",
    )


def run(arguments: argparse.Namespace) -> int:
    """Finish the work in the folder, and return the exit status."""
    from sentiment_lab.cli.outcome import print_outcome
    from sentiment_lab.experiment.execution import owning_the_process
    from sentiment_lab.experiment.resume import resume

    with owning_the_process():
        return print_outcome(*resume(arguments.folder, arguments.launcher))
