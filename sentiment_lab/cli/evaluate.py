"""`evaluate RUN --input FILE`"""

import argparse
import json

from sentiment_lab.cli.loading import add_device_argument, add_run_arguments, load_model
from sentiment_lab.cli.reading import (
    add_input_argument,
    add_reading_arguments,
    parse_label_map,
    reading_options,
)
from sentiment_lab.cli.scores import print_scores
from sentiment_lab.terminal import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The model, the file, and how to read its labels."""
    add_run_arguments(parser)
    add_device_argument(parser)
    add_input_argument(parser, "a labelled file or folder; may be repeated")
    parser.add_argument(
        "--all-rows", action="store_true", help="also score the rows that the model trained on"
    )
    parser.add_argument("--format", choices=["table", "json"], default="table")
    parser.add_argument(
        "--label-column", metavar="NAME", help="a name, a number from 1, or a dotted path"
    )
    parser.add_argument(
        "--label-map",
        action="append",
        default=[],
        metavar="OLD:NEW,...",
        help="from the file's labels to the model's, such as 1:negative,3:null,5:positive",
    )
    add_reading_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    """Print the model's scores on the file."""
    from sentiment_lab.inference.evaluation import unseen_rows
    from sentiment_lab.inference.labelled import read_labelled

    label, label_map = arguments.label_column, parse_label_map(arguments.label_map)
    model, options = load_model(arguments), reading_options(arguments, label)
    rows = read_labelled(model, arguments.input, options, arguments.text_column, label, label_map)
    rows, seen = (rows, 0) if arguments.all_rows else unseen_rows(rows, model.folder, "--all-rows")
    say(f"Rows scored: {len(rows):,}")
    scores = model.task.score(model.answer(rows))
    if arguments.format == "json":
        print(json.dumps(scores | {"rows": len(rows), "rows_seen": seen}, indent=2))
    else:
        print_scores(model.labels, {", ".join(path.name for path in arguments.input): scores})
