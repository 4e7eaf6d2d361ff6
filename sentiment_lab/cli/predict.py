"""`predict RUN [TEXT...] [--input FILE] [--output FILE]`"""

import argparse
import os
import sys
from contextlib import suppress
from dataclasses import replace
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from sentiment_lab.cli.loading import add_device_argument, add_run_arguments, load_model
from sentiment_lab.cli.reading import add_input_argument, add_reading_arguments, reading_options
from sentiment_lab.cli.sure import add_sure_argument
from sentiment_lab.errors import UserError
from sentiment_lab.terminal import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_run_arguments(parser)
    add_device_argument(parser)
    parser.add_argument(
        "texts", nargs="*", metavar="TEXT", help="else one per line of standard input"
    )
    add_input_argument(
        parser, "any file or folder that training reads; repeat it for several", required=False
    )
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help=".csv, .jsonl, .parquet or .xlsx: the input's columns, and the answers",
    )
    parser.add_argument(
        "--format", choices=["table", "jsonl", "csv"], help="of standard output (default: table)"
    )
    parser.add_argument(
        "--explain", action="store_true", help="the words that push towards and against the label"
    )
    add_sure_argument(parser)
    add_reading_arguments(parser, labelled=False)


def run(arguments: argparse.Namespace) -> None:
    """Label the texts, and print or save the answers."""
    from sentiment_lab.cli.answers import print_answers
    from sentiment_lab.inference import inputs
    from sentiment_lab.inference.labelling import Labelling
    from sentiment_lab.inference.outputs import check_output, save

    if arguments.texts and arguments.input:
        raise UserError("Both texts and --input were given. Leave one of them out.")
    if output := arguments.output:
        check_output(output)
        _check_output(arguments)
    model, options = load_model(arguments), reading_options(arguments)
    if arguments.input:
        source = inputs.from_files(arguments.input, options, model.schema)
    elif arguments.texts:
        if os.path.isfile(arguments.texts[0]):  # noqa: PTH113 (Path raises on a long text)
            say(f"To label what is in that file, and not its name: --input {arguments.texts[0]}")
        source = inputs.from_texts(arguments.texts)
    else:
        if sys.stdin.isatty():
            say("Type one text per line, and Ctrl-D to end.")
        source = inputs.from_stream(cast(BufferedIOBase, sys.stdin.buffer), options)
    labelling = Labelling(replace(model, sure=arguments.sure), source, arguments.explain)
    if output:
        save(labelling.table(), output)
        say(f"Saved in {output}")
    else:
        print_answers(labelling, arguments.format or "table")


def _check_output(arguments: argparse.Namespace) -> None:
    output, suffix = arguments.output, arguments.output.suffix.lower()
    if arguments.format and suffix != f".{arguments.format}":
        raise UserError(f"--format {arguments.format} contradicts {output}. Leave --format out.")
    if output.exists() and any(_is_input(output, one) for one in arguments.input or [None]):
        raise UserError(f"--output {output} would overwrite the input. Choose another name.")


def _is_input(file: Path, source: Path | None) -> bool:
    with suppress(OSError):  # no such input, or a standard input that is no file
        if source is None:
            return os.path.samestat(file.stat(), os.fstat(sys.stdin.fileno()))
        return file.samefile(source) or file.resolve().is_relative_to(source.resolve())
    return False
