"""`resume DIR`"""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a run's or a sweep's folder")
    parser.add_argument(
        "launcher",
        nargs="*",
        metavar="KEY=VALUE",
        help="other launcher settings, such as hydra.launcher.n_jobs=2 or hydra/launcher=basic",
    )


def run(arguments: argparse.Namespace) -> int:
    from sentiment_lab.cli.outcome import print_outcome
    from sentiment_lab.experiment.resume import resume

    return print_outcome(*resume(arguments.folder, arguments.launcher))
