"""`export RUN --output DIR [--compact]`"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from sentiment_lab.cli.loading import add_run_arguments, load_model
from sentiment_lab.importing import import_extra
from sentiment_lab.terminal import plain, print_table, say

if TYPE_CHECKING:
    from sentiment_lab.inference.export.compact import Comparison


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The model, and where the export goes."""
    add_run_arguments(parser)
    parser.add_argument(
        "--output", type=Path, required=True, metavar="DIR", help="a new or empty folder"
    )
    parser.add_argument(
        "--compact",
        action="store_true",
        help="8-bit weights and pruned tables, unless that lowers the validation score",
    )


def run(arguments: argparse.Namespace) -> None:
    """Write the export, and print its folder."""
    for module in ("onnx", "onnxruntime"):
        import_extra(module, "onnx")
    from sentiment_lab.inference.export.compact import export_compact
    from sentiment_lab.inference.export.folder import export

    if arguments.compact:
        export_compact(load_model(arguments), arguments.output, _print_comparison)
    else:
        gap = export(load_model(arguments), arguments.output)
        say(f"Checked on ONNX Runtime: the probabilities are within {gap:.0e} of the original's.")
    say(f'To try it: python {arguments.output / "example.py"} "A text"')
    print(plain(str(arguments.output)))


def _print_comparison(found: "Comparison") -> None:
    from sentiment_lab.scoring.metrics import in_words

    header = ["", "MB", "texts a second"]
    rows = [
        [name, f"{each.megabytes:,.2f}", f"{each.texts_per_second:,.0f}"]
        for name, each in (("original", found.original), ("compact", found.compact))
    ]
    if found.scores:
        header.append(f"val {found.metric}")
        for row, score in zip(rows, found.scores, strict=True):
            row.append(in_words(found.metric, score))
    else:
        say("The model has no held-out rows to score it on, so agreement decides.")
    print_table(header, rows)
    if found.scores:
        say("These scores only compare the two: both were tuned on these rows. Quote the run's.")
    texts = "texts made up of its words" if found.made_up else "texts from its run's data"
    print(f"The labels agree on {found.agreement:.1%} of {found.texts:,} {texts}.")
