"""`evaluate RUN --input FILE`"""

import argparse
import json
import re
from pathlib import Path

from sentiment_lab.cli.loading import add_run_arguments, load_model
from sentiment_lab.cli.reading import add_reading_arguments, reading_options
from sentiment_lab.cli.scores import print_scores
from sentiment_lab.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    parser.add_argument(
        "--input", type=Path, required=True, metavar="FILE", help="a labelled file or folder"
    )
    parser.add_argument("--format", choices=["table", "json"], default="table")
    parser.add_argument("--label-column", metavar="NAME", help="a name, or a number from 1")
    parser.add_argument(
        "--label-map",
        action="append",
        default=[],
        metavar="OLD:NEW,...",
        help="from the file's labels to the model's, such as 1:negative,3:null,5:positive",
    )
    add_reading_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from sentiment_lab.inference.evaluation import evaluate
    from sentiment_lab.inference.labelled import read_labelled

    label, label_map = arguments.label_column, _parse_map(arguments.label_map)
    model, options = load_model(arguments), reading_options(arguments, label)
    rows = read_labelled(model, arguments.input, options, arguments.text_column, label, label_map)
    scores = evaluate(model, rows)
    if arguments.format == "json":
        print(json.dumps(scores, indent=2))
    else:
        print_scores(model.labels, {arguments.input.name: scores})


def _parse_map(values: list[str]) -> dict[str, str]:
    """As dataset.label_map is written, with or without its braces."""
    label_map = {}
    for pair in (pair for value in values for pair in value.strip("{} ").split(",")):
        if not (found := re.fullmatch(r"(.+)[:=](.+)", pair)):
            raise UserError(f"'{pair}' in --label-map is not OLD:NEW, as in 0:negative,1:positive.")
        old, new = (side.strip(" '\"") for side in found.groups())
        label_map[old] = "" if new == "null" else new
    return label_map
