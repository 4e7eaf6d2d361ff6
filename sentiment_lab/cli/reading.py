"""The arguments of every command that reads a file: training's `dataset.*` settings, as options."""

import argparse
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from sentiment_lab.errors import UserError

if TYPE_CHECKING:
    from sentiment_lab.data.readers.options import Options

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_ITEM = re.compile(rf"\s*({_QUOTED}|[^,]+?)\s*(?:,|\Z)")
_PAIR = re.compile(rf"\s*({_QUOTED}|[^,]+)\s*[:=]\s*([^,]+?)\s*(?:,|\Z)")
# Tried first, since a colon inside such a value does not end the key.
_QUOTED_PAIR = re.compile(rf"\s*({_QUOTED}|[^,\[\"']+)\s*[:=]\s*({_QUOTED}|\[.*?\])\s*(?:,|\Z)")


def add_input_argument(parser: argparse.ArgumentParser, about: str, required: bool = True) -> None:
    """`--input`, which may be repeated."""
    parser.add_argument(
        "--input", type=Path, action="append", required=required, metavar="FILE", help=about
    )


def add_by_argument(parser: argparse.ArgumentParser, about: str) -> None:
    """`--by`, which may be repeated."""
    parser.add_argument(
        "--by",
        action="append",
        default=[],
        metavar="COLUMN",
        help=f"{about}; dates as COLUMN:day, COLUMN:week or COLUMN:month; may be repeated",
    )


def add_reading_arguments(parser: argparse.ArgumentParser, labelled: bool = True) -> None:
    """Add the options for `--input`; those about labels only if the command reads labels."""
    group = parser.add_argument_group("reading --input (by default, as the file itself shows)")
    group.add_argument(
        "--text-column",
        action="append",
        default=[],
        metavar="NAME",
        help="a name, a number from 1 or a dotted path; repeat it to join several",
    )
    group.add_argument("--encoding", default="utf-8", help="such as gb18030 (default: utf-8)")
    group.add_argument("--delimiter", metavar="MARK", help="what stands between cells")
    group.add_argument("--header", action=argparse.BooleanOptionalAction, help="a row of names")
    group.add_argument("--sheet", metavar="NAME", help="of a spreadsheet")
    group.add_argument(
        "--where", action="append", metavar="COLUMN:VALUE,...", help="keep only the matching rows"
    )
    if not labelled:
        parser.set_defaults(labels_path=None, label_separator=None, multilabel=None)
        return
    group.add_argument("--labels-path", type=Path, metavar="FILE", help="one label to a line")
    group.add_argument("--label-separator", metavar="MARK", help="cuts a cell into several labels")
    group.add_argument(
        "--multilabel",
        action=argparse.BooleanOptionalAction,
        help="whether a row may have several labels",
    )


def reading_options(arguments: argparse.Namespace, label: str | None = None) -> "Options":
    """What those options say. `label` is a column, or several as `[joy,anger]`."""
    from sentiment_lab.data.readers.options import Options

    where = {key: _items(value) for key, value in _pairs(arguments.where or [], "--where")}
    return Options(
        encoding=arguments.encoding,
        delimiter=arguments.delimiter,
        header=arguments.header,
        sheet=arguments.sheet,
        text_column=arguments.text_column,
        label_column=_items(label) if label and _is_list(label) else label,
        where=where if arguments.where else None,
        labels_path=arguments.labels_path,
        label_separator=arguments.label_separator,
        multilabel=arguments.multilabel,
        prefix="--",
    )


def parse_label_map(values: Iterable[str]) -> dict[str, str]:
    """`--label-map`, written as dataset.label_map is, with or without its braces."""
    return {old: _unquoted(new) for old, new in _pairs(values, "--label-map")}


def _pairs(values: Iterable[str], option: str) -> Iterator[tuple[str, str]]:
    """Each key, and its value as it was typed."""
    for value in values:
        rest = value.strip().removeprefix("{").removesuffix("}")
        while rest.strip():
            if not (pair := _QUOTED_PAIR.match(rest) or _PAIR.match(rest)):
                form = "COLUMN:VALUE" if option == "--where" else "OLD:NEW"
                raise UserError(f"'{rest}' in {option} is not {form}. Put commas between pairs.")
            yield _unquoted(pair[1].strip()), pair[2]
            rest = rest[pair.end() :]


def _is_list(value: str) -> bool:
    return value.startswith("[") and value.endswith("]")


def _items(value: str) -> list[str]:
    return list(map(_unquoted, _ITEM.findall(value[1:-1]) if _is_list(value) else [value]))


def _unquoted(word: str) -> str:
    if not re.fullmatch(_QUOTED, word):
        return "" if word == "null" else word
    # As in an override, a backslash is special only before a quote.
    return re.sub(rf"(\\+)({word[0]})", lambda m: m[1][: len(m[1]) // 2] + m[2], word)[1:-1]
