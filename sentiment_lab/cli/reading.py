"""The arguments of every command that reads a file: training's `dataset.*` settings, as options."""

import argparse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sentiment_lab.data.readers.batch import Options


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading --input (by default, as the file itself shows)")
    group.add_argument(
        "--text-column",
        action="append",
        default=[],
        metavar="NAME",
        help="a name, or a number from 1; repeat it to join several",
    )
    group.add_argument("--encoding", default="utf-8", help="such as gb18030 (default: utf-8)")
    group.add_argument("--delimiter", metavar="MARK", help="what stands between cells")
    group.add_argument("--header", action=argparse.BooleanOptionalAction, help="a row of names")
    group.add_argument("--sheet", metavar="NAME", help="of a spreadsheet")


def reading_options(arguments: argparse.Namespace, label: str | None = None) -> "Options":
    from sentiment_lab.data.readers.batch import Options

    return Options(
        encoding=arguments.encoding,
        delimiter=arguments.delimiter,
        header=arguments.header,
        sheet=arguments.sheet,
        wanted=tuple(filter(None, [*arguments.text_column, label])),
        prefix="--",
    )
