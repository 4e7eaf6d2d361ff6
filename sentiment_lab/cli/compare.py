"""`compare [DIR...]`: print the leaderboard."""

import argparse
from pathlib import Path
from typing import Any

from sentiment_lab.analysis.leaderboard.formats import FORMATS, print_leaderboard, print_unranked
from sentiment_lab.analysis.leaderboard.ranking import leaderboard
from sentiment_lab.scoring.metrics import RANKING_METRICS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_selection(parser)
    parser.add_argument(
        "--group-by", metavar="KEY", help="show one setting's effect: the best row for each value"
    )
    parser.add_argument("--pivot", action="store_true", help="one table of models by data sets")
    parser.add_argument(
        "--over",
        metavar="KEY",
        help="pool the runs that differ only in this setting, such as dataset.split_seed",
    )
    parser.add_argument(
        "--format",
        choices=FORMATS,
        default="table",
        help="paths: the runs' folders, the best first",
    )


def run(arguments: argparse.Namespace) -> None:
    """Print the leaderboard, and list the runs that are not on it."""
    board = leaderboard(
        arguments.folders, group_by=arguments.group_by, over=arguments.over, **selection(arguments)
    )
    print_leaderboard(board, arguments.format, arguments.pivot)
    print_unranked(board)


def add_selection(parser: argparse.ArgumentParser) -> None:
    """The arguments that choose and rank runs, which `report` has too."""
    parser.add_argument(
        "folders",
        nargs="*",
        type=Path,
        default=[Path("outputs")],
        metavar="DIR",
        help="runs, or folders of runs (default: outputs)",
    )
    parser.add_argument(
        "--metric", help=f"{', '.join(RANKING_METRICS)} (default: the runs' own `metric`)"
    )
    parser.add_argument(
        "--where",
        action="append",
        default=[],
        metavar="CONDITION",
        help="keep the runs that meet it: model=cnn,gru, 'batch_size>32', tags=final; repeatable",
    )
    parser.add_argument("--top", type=int, metavar="N", help="show each data set's best N rows")
    parser.add_argument(
        "--baseline",
        metavar="MODEL",
        help="the row to test the others against: a model or a condition (default: the best row)",
    )


def selection(arguments: argparse.Namespace) -> dict[str, Any]:
    """Those arguments, as `leaderboard` takes them."""
    return {name: getattr(arguments, name) for name in ("metric", "where", "top", "baseline")}
