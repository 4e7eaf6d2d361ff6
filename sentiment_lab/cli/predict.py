"""`predict RUN TEXT...`"""

import argparse
import json
import sys

from sentiment_lab.cli.loading import add_run_arguments, load_model
from sentiment_lab.terminal import print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    parser.add_argument(
        "texts", nargs="*", metavar="TEXT", help="else one per line of standard input"
    )
    parser.add_argument("--format", choices=["table", "jsonl"], default="table")


def run(arguments: argparse.Namespace) -> None:
    model = load_model(arguments)
    predictions = model.predict(arguments.texts or (line.rstrip("\r\n") for line in sys.stdin))
    if arguments.format == "jsonl":
        for prediction in predictions:
            print(json.dumps(prediction, ensure_ascii=False))
        return
    rows = [[p["text"], p["label"], f"{p['probabilities'][p['label']]:.1%}"] for p in predictions]
    print_table(["text", "label", "probability"], rows, left=2)
