"""`python -m sentiment_lab [-m] OVERRIDES`"""

import argparse
from pathlib import Path

from sentiment_lab.importing import quick_imports


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep: -m model=cnn,gru")
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="start from a run's config.yaml"
    )
    parser.add_argument(
        "--cfg", action="store_true", help="print each job's settings instead of training"
    )


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "overrides",
        nargs="*",
        metavar="KEY=VALUE",
        help="such as model=gru, dataset.path=reviews.csv or optimizer.lr=1e-3",
    )
    parser.add_argument(
        "--config-dir", type=Path, metavar="DIR", help="a folder of your own configs and classes"
    )


def run(arguments: argparse.Namespace) -> int:
    with quick_imports():
        import yaml

        from sentiment_lab.cli.outcome import print_outcome
        from sentiment_lab.experiment.execution import start
        from sentiment_lab.experiment.plan import make_plan

    plan = make_plan(
        arguments.overrides, arguments.multirun, arguments.config_dir, arguments.config
    )
    if arguments.cfg:
        configs = [job.config for job in plan.jobs]
        print(yaml.safe_dump_all(configs, sort_keys=False, allow_unicode=True), end="")
        return 0
    return print_outcome(plan, start(plan))
