"""`suggest RUN --input FILE --output FILE [--count N]`"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sentiment_lab.cli.loading import add_device_argument, add_run_arguments, load_model
from sentiment_lab.cli.reading import add_input_argument, add_reading_arguments, reading_options
from sentiment_lab.errors import UserError
from sentiment_lab.terminal import plain, print_table, say

if TYPE_CHECKING:
    from sentiment_lab.experiment.labelled_run import LabelledRun

_QUICK_FIT = 60  # seconds; the learning curve takes about as long as the run's own fitting


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_run_arguments(parser)
    add_input_argument(
        parser, "the texts to choose from: any file or folder that training reads; may be repeated"
    )
    parser.add_argument(
        "--output",
        type=Path,
        required=True,
        metavar="FILE",
        help="the sheet to fill in: .csv, .xlsx, .jsonl or .parquet",
    )
    parser.add_argument("--count", type=int, default=50, metavar="N", help="rows (default: 50)")
    parser.add_argument(
        "--label-column",
        metavar="NAME",
        help="where --input has labels already, or none (default: as in training)",
    )
    parser.add_argument(
        "--curve",
        action=argparse.BooleanOptionalAction,
        help="fit on fewer labels, to tell whether more still pay (default: if that is quick)",
    )
    add_device_argument(parser)
    add_reading_arguments(parser, labelled=False)


def run(arguments: argparse.Namespace) -> None:
    """Write the sheet, and print whether more labels still pay."""
    import numpy as np

    from sentiment_lab.data.names import RANDOM
    from sentiment_lab.experiment.labelled_run import LabelledRun
    from sentiment_lab.inference.inputs import from_files
    from sentiment_lab.inference.outputs import check_output, save
    from sentiment_lab.inference.suggest.choice import choose, random_rows
    from sentiment_lab.inference.suggest.sheet import Sheet, holds_work

    output, count = arguments.output, arguments.count
    if count < 1:
        raise UserError(f"--count {count} asks for no text. Give 1 or more.")
    check_output(output)
    model = load_model(arguments)
    origin = LabelledRun.of(model, arguments.allow_code)
    dataset = origin.config["dataset"] if origin else {}
    encoding = dataset.get("encoding", "utf-8")  # training reads all its files in one
    source = from_files(arguments.input, reading_options(arguments), model.schema)
    sheet = Sheet.of(model, source, arguments.label_column)
    if output.exists() and holds_work(output, sheet.labels, encoding):
        raise UserError(f"{output} exists, and is no blank sheet. Give --output another name.")
    if not origin:
        say("Cannot check which texts the model's own data labels: its run is gone.")
    labelled = np.concatenate([sheet.labelled(), *([origin.labelled()] if origin else [])])
    scorable = origin.scorable if origin else None if model.calibration.fitted else 0
    reader = origin.cached_model() if origin else model
    if not (rows := choose(reader, source, labelled, count, random_rows(count, scorable))):
        remedy = f" If '{sheet.filled[0]}' holds no labels, add --label-column none."
        raise UserError(
            "Every text of --input, or a near-copy of it, is labelled already. Name a file with "
            f"new texts.{remedy if sheet.filled else ''}"
        )
    table = replace(sheet.table(rows), encoding=encoding)
    save(replace(table, worksheet=dataset.get("sheet") or table.worksheet), output)

    drawn = sum(row.kind == RANDOM for row in rows)
    if len(rows) < count:
        say(f"Only {len(rows):,} different texts are left without a label.")
    say(f"Saved in {output}: {len(rows) - drawn:,} texts picked, and {drawn:,} drawn at random.")
    say(sheet.instructions)
    _say_how_to_train(dataset.get("path"), output, sheet.settings)
    if arguments.curve is not False:
        _print_curve(origin, arguments.curve)


def _say_how_to_train(
    earlier: str | list[str] | None, sheet: Path, settings: dict[str, Any]
) -> None:
    from sentiment_lab.data.readers.options import Options, listed

    if not earlier:
        return
    paths = (path.absolute() for path in [*map(Path, listed(earlier)), sheet])
    shown = (path.relative_to(Path.cwd()) if Path.cwd() in path.parents else path for path in paths)
    files = list(dict.fromkeys(map(str, shown)))
    words = (Options().override(*each) for each in {"path": files, **settings}.items())
    say(f"Then train as before, with:\n  {' '.join(words)}")


def _print_curve(origin: "LabelledRun | None", however_slow: bool) -> None:
    from sentiment_lab.analysis.gain import verdict
    from sentiment_lab.scoring.metrics import in_words
    from sentiment_lab.scoring.statistics import estimate

    try:
        if not origin:
            raise UserError("The model is not in its run's folder.")
        seconds = sum(origin.record.seconds.get(stage, 0) for stage in ("prepare", "fit"))
        if seconds > _QUICK_FIT and not however_slow:
            raise UserError(f"Fitting took {seconds:.0f} s. To spend as much on it, add --curve.")
        points, metric = origin.curve(), origin.record.metric
    except UserError as error:
        print(plain(f"Whether more labels still pay cannot be told. {error}"))
        return
    rows = []
    for point in points:
        score, loss = (estimate(name, [point.answers]).mean for name in (metric, "log_loss"))
        rows.append([f"{point.rows:,}", in_words(metric, score), f"{loss:.3f}"])
    print_table(["training rows", metric, "log loss"], rows, left=0)
    print(verdict(metric, points[-2].answers, points[-1].answers))
