"""`report [DIR...] --output FILE.html`: the leaderboard as one page."""

import argparse
from pathlib import Path

from sentiment_lab.analysis.report.page import write_report
from sentiment_lab.cli.compare import add_selection, selection


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_selection(parser)
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("report.html"),
        metavar="FILE.html",
        help="the page to write (default: report.html)",
    )


def run(arguments: argparse.Namespace) -> None:
    """Write the page and print its path."""
    write_report(arguments.folders, arguments.output, **selection(arguments))
    print(arguments.output)
