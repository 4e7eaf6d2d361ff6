"""`ensemble RUN... --output DIR`"""

import argparse
import shutil
from pathlib import Path

from sentiment_lab.cli.loading import add_code_argument
from sentiment_lab.errors import UserError
from sentiment_lab.files import check_vacant


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The runs, and where the ensemble goes."""
    parser.add_argument(
        "runs", nargs="+", type=Path, metavar="RUN", help="runs' folders, or folders of runs"
    )
    parser.add_argument(
        "--output", type=Path, required=True, metavar="DIR", help="a new or empty folder"
    )
    add_code_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    """Make the ensemble, and print its scores."""
    from sentiment_lab.cli.outcome import print_outcome
    from sentiment_lab.experiment.ensemble import candidates, ensemble_job
    from sentiment_lab.experiment.execution import start
    from sentiment_lab.experiment.plan import Plan

    runs, folder = candidates(arguments.runs), arguments.output.resolve()
    check_vacant(folder)
    job = ensemble_job(runs, folder)
    job.config["output_dir"] = str(folder)
    plan = Plan([job], [], str(arguments.allow_code.resolve()) if arguments.allow_code else None)
    try:
        return print_outcome(plan, start(plan, folder))
    except UserError:
        shutil.rmtree(folder)  # it holds nothing of worth, and would be in the way of another try
        raise
