"""`ensemble RUN... --output DIR`"""

import argparse
from pathlib import Path

from sentiment_lab.cli.loading import add_code_argument
from sentiment_lab.files import check_vacant


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs", nargs="+", type=Path, metavar="RUN", help="runs' folders, or folders of runs"
    )
    parser.add_argument(
        "--output", type=Path, required=True, metavar="DIR", help="a new or empty folder"
    )
    add_code_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    from sentiment_lab.cli.outcome import print_outcome
    from sentiment_lab.experiment.corpora import check_unchanged
    from sentiment_lab.experiment.ensembling import candidates, ensemble_job
    from sentiment_lab.experiment.launching import start
    from sentiment_lab.experiment.plan import Plan

    runs, folder = candidates(arguments.runs), arguments.output.resolve()
    check_vacant(folder)
    # Runs that were tuned without test stay that way when combined.
    job = ensemble_job(runs, ".", folder, any("test" in run.record.metrics for run in runs))
    job.config["output_dir"] = str(folder)
    check_unchanged(job.config["dataset"], [run.record for run in runs], ("val", "test"))
    plan = Plan([job], [], str(arguments.allow_code.resolve()) if arguments.allow_code else None)
    return print_outcome(plan, start(plan, folder))
