"""`resume DIR`"""

import argparse
from pathlib import Path

from sentiment_lab.experiment.owning import owning_the_process
from sentiment_lab.importing import quick_imports


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("folder", type=Path, metavar="DIR", help="a run's or a sweep's folder")
    parser.add_argument(
        "launcher",
        nargs="*",
        metavar="KEY=VALUE",
        help="other launcher settings, such as hydra.launcher.n_jobs=2 or hydra/launcher=basic",
    )


@owning_the_process()
def run(arguments: argparse.Namespace) -> int:
    """Finish the work in the folder, and return the exit status."""
    with quick_imports():
        from sentiment_lab.cli.outcome import print_outcome
        from sentiment_lab.experiment.resume import resume

    return print_outcome(*resume(arguments.folder, arguments.launcher))
