"""`neighbors RUN WORD... [--minus WORD]`"""

import argparse

from sentiment_lab.cli.loading import add_run_arguments, load_model
from sentiment_lab.errors import UserError
from sentiment_lab.terminal import print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The model, and the words to start from."""
    add_run_arguments(parser)
    parser.add_argument("words", nargs="+", metavar="WORD", help="their vectors are added")
    parser.add_argument("--minus", action="append", default=[], metavar="WORD", help="subtracted")
    parser.add_argument("--top", type=int, default=10, metavar="N", help="how many (default 10)")


def run(arguments: argparse.Namespace) -> None:
    """Print the nearest words."""
    from sentiment_lab.inference.neighbors import neighbors

    if arguments.top < 1:
        raise UserError(f"--top {arguments.top} lists nothing. Give 1 or more.")
    nearest = neighbors(load_model(arguments), arguments.words, arguments.minus, arguments.top)
    print_table(["word", "cosine"], [[word, f"{cosine:.3f}"] for word, cosine in nearest])
