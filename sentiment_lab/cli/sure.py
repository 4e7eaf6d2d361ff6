"""`--sure`, for the commands that label texts."""

import argparse

from sentiment_lab.data.names import as_number


def add_sure_argument(parser: argparse.ArgumentParser) -> None:
    """`--sure P`, which is for `Model.sure`."""
    parser.add_argument(
        "--sure",
        type=_probability,
        metavar="P",
        help="give no label whose probability is below this, such as 0.9",
    )


def _probability(word: str) -> float:
    if (number := as_number(word)) is None or not 0 <= number <= 1:
        raise argparse.ArgumentTypeError(f"'{word}' is not from 0 to 1. Write 90% as 0.9.")
    return number
