"""`summarize RUN --input FILE [--by COLUMN]... [--output FILE.html]`"""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sentiment_lab.cli.loading import add_device_argument, add_run_arguments, load_model
from sentiment_lab.cli.reading import (
    add_by_argument,
    add_input_argument,
    add_reading_arguments,
    reading_options,
)
from sentiment_lab.data.grouping import shown
from sentiment_lab.terminal import print_table, say

if TYPE_CHECKING:
    from sentiment_lab.inference.summary.groups import Group, Summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The model, the texts, their groups, and where the summary goes."""
    add_run_arguments(parser)
    add_device_argument(parser)
    add_input_argument(parser, "a file or folder of texts, which need no labels; may be repeated")
    add_by_argument(parser, "give the shares for each of its values")
    parser.add_argument(
        "--format", choices=["table", "json"], help="of standard output (default: table)"
    )
    parser.add_argument("--output", type=Path, metavar="FILE.html", help="write a page with plots")
    add_reading_arguments(parser, labelled=False)


def run(arguments: argparse.Namespace) -> None:
    """Print the shares, or write them as a page, or both if both are asked for."""
    from sentiment_lab.inference.inputs import from_files
    from sentiment_lab.inference.summary.page import write_summary
    from sentiment_lab.inference.summary.stream import summarize
    from sentiment_lab.pages.rendering import check_page_name

    if output := arguments.output:
        check_page_name(output)
    model = load_model(arguments)
    source = from_files(arguments.input, reading_options(arguments), model.schema)
    summary = summarize(model, source, arguments.by)
    if arguments.format == "json":
        print(json.dumps([_facts(summary, each) for each in summary.groups(summary.by)], indent=2))
    elif arguments.format or not output:
        _print_table(summary)
    say("\n".join(summary.notes))
    if output:
        write_summary(summary, ", ".join(path.name for path in arguments.input), output)
        say(f"Saved in {output}")


def _facts(summary: "Summary", group: "Group") -> dict[str, Any]:
    labels, keys = summary.labels, ("estimate", "low", "high")
    shares = [[None] * 3] * len(labels) if group.corrected is None else group.corrected.T.tolist()
    return {
        "group": {each.column: value for each, value in zip(summary.by, group.values, strict=True)},
        "rows": group.rows,
        "shares": {
            label: dict(zip(keys, own, strict=True))
            for label, own in zip(labels, shares, strict=True)
        },
        "counted": dict(zip(labels, group.counted.tolist(), strict=True)),
        "phrases": dict(zip(labels, group.phrases or [], strict=True)),
    }


def _print_table(summary: "Summary") -> None:
    from sentiment_lab.cli.scores import span

    rows = []
    for group in [*summary.groups([]), *(summary.groups(summary.by) if summary.by else [])]:
        heading = [shown(group.values) if group.values else "all texts", f"{group.rows:,}"]
        for at, label in enumerate(summary.labels):
            share = [f"{group.counted[at]:.1%}"]
            if group.corrected is not None:
                estimate, low, high = group.corrected[:, at]
                share = [f"{estimate:.1%}", span("share", low, high), *share]
            phrases = ", ".join(group.phrases[at]) if group.phrases else ""
            rows.append([*(["", ""] if at else heading), label, *share, phrases])
    title = " / ".join(each.column for each in summary.by)
    shares = ["share", "95% CI"] if summary.mistakes else []
    print_table([title, "rows", "label", *shares, "counted", "typical phrases"], rows, left=7)
