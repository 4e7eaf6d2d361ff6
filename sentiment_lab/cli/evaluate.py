"""`evaluate RUN... (--input FILE | --dataset NAME) [--by COLUMN] [--no-worse-than POINTS]`"""

import argparse
import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sentiment_lab
from sentiment_lab.cli.loading import add_code_argument, add_device_argument
from sentiment_lab.cli.reading import (
    add_by_argument,
    add_input_argument,
    add_reading_arguments,
    parse_label_map,
    reading_options,
)
from sentiment_lab.errors import UserError
from sentiment_lab.terminal import plain, say

if TYPE_CHECKING:
    from sentiment_lab.data.corpus import Split
    from sentiment_lab.inference.model import Model
    from sentiment_lab.inference.stored_texts import StoredTexts

NOT_SHOWN = 3  # the exit status when the gate stops a model; 1 and 2 are errors


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The models, the rows, and how to read their labels."""
    parser.add_argument(
        "runs",
        type=Path,
        nargs="+",
        metavar="RUN",
        help="a run's folder, or a folder of runs; of several, the first is the reference",
    )
    add_code_argument(parser)
    add_device_argument(parser)
    add_input_argument(parser, "a labelled file or folder; may be repeated", required=False)
    parser.add_argument("--dataset", metavar="NAME", help="or a built-in corpus's test split")
    add_by_argument(parser, "score each of its values")
    parser.add_argument(
        "--all-rows", action="store_true", help="also score the rows that a model trained on"
    )
    parser.add_argument(
        "--no-worse-than",
        type=float,
        metavar="POINTS",
        help=f"exit with {NOT_SHOWN} unless the last model is shown to be at most so much worse",
    )
    parser.add_argument(
        "--metric", metavar="NAME", help="of slices and differences (default: the first model's)"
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


def run(arguments: argparse.Namespace) -> int:
    """Print the models' scores. Returns the exit status."""
    from sentiment_lab.cli.evaluation import TEXTS_SHOWN, print_results
    from sentiment_lab.inference.results import evaluate

    _check(arguments)
    runs, by = arguments.runs, arguments.by
    models = [sentiment_lab.load(run, arguments.allow_code, arguments.device) for run in runs]
    read, examples = partial(_rows, arguments), None if arguments.format == "json" else TEXTS_SHOWN
    found = evaluate(models, read, arguments.all_rows, by, arguments.metric, examples)
    results = [{"run": str(run), **result} for run, result in zip(runs, found, strict=True)]
    if arguments.format == "json":
        print(json.dumps(results if len(results) > 1 else results[0], indent=2))
    else:
        data = arguments.dataset or ", ".join(path.name for path in arguments.input)
        print_results(models[0].labels, results, data, " / ".join(by))
    return 0 if arguments.no_worse_than is None else _gate(arguments, results[-1])


def _check(arguments: argparse.Namespace) -> None:
    from sentiment_lab.data.readers.options import Options

    if bool(arguments.input) == bool(arguments.dataset):
        raise UserError("Name the rows to score with either --input FILE or --dataset NAME.")
    options = reading_options(arguments, arguments.label_column)
    if arguments.dataset and options != Options(text_column=[], prefix="--"):
        raise UserError("--dataset reads its corpus as training does. Leave out how to read it.")
    if (margin := arguments.no_worse_than) is not None:
        if len(arguments.runs) < 2:
            raise UserError("--no-worse-than compares two models. Name both: evaluate OLD NEW")
        if not 0 <= margin < 100:
            raise UserError(f"--no-worse-than {margin:g} is not from 0 to under 100 points. Try 1.")


def _rows(arguments: argparse.Namespace, model: "Model") -> tuple["Split", "StoredTexts"]:
    label, label_map = arguments.label_column, parse_label_map(arguments.label_map)
    if arguments.dataset:
        from sentiment_lab.experiment.transfer import builtin_test
        from sentiment_lab.inference.stored_texts import StoredTexts

        rows, texts = builtin_test(arguments.dataset, model, label_map, arguments.by), StoredTexts()
        rows = rows.take(rows.ids.argsort())
        texts.add(rows.ids, rows.texts)
        return rows, texts
    from sentiment_lab.inference.labelled import read_labelled

    options, text = reading_options(arguments, label), arguments.text_column
    return read_labelled(model, arguments.input, options, text, label, label_map, arguments.by)


def _gate(arguments: argparse.Namespace, result: dict[str, Any]) -> int:
    from sentiment_lab.cli.evaluation import points, unit
    from sentiment_lab.scoring.metrics import goodness

    margin, metric, gap = arguments.no_worse_than, result["metric"], result["difference"]
    bound = points(metric, gap["at_most_worse"])
    passed = bound <= margin
    limit = f"worse by at most {bound:.2f} {unit(metric)}" if bound > 0 else "no worse"
    verdict = (
        f"{'Passed' if passed else 'Not passed'}: with 95% confidence, {result['run']} is {limit}, "
        f"and --no-worse-than allows {margin:g}."
    )
    if not passed and points(metric, goodness(metric, gap["estimate"])) > -margin:
        verdict += " More labelled rows may settle it."
    if arguments.format == "json":
        say(verdict)
    else:
        print(f"\n{plain(verdict)}")
    return 0 if passed else NOT_SHOWN
