"""`export RUN --output DIR`"""

import argparse
from pathlib import Path

from sentiment_lab.cli.loading import add_run_arguments, load_model
from sentiment_lab.importing import import_extra
from sentiment_lab.terminal import plain, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The model, and where the export goes."""
    add_run_arguments(parser)
    parser.add_argument(
        "--output", type=Path, required=True, metavar="DIR", help="a new or empty folder"
    )


def run(arguments: argparse.Namespace) -> None:
    """Write the export, and print its folder."""
    for module in ("onnx", "onnxruntime"):
        import_extra(module, "onnx")
    from sentiment_lab.inference.export.folder import export

    gap = export(load_model(arguments), arguments.output)
    say(f"Checked on ONNX Runtime: the probabilities are within {gap:.0e} of the original's.")
    say(f'To try it: python {arguments.output / "example.py"} "A text"')
    print(plain(str(arguments.output)))
