"""The leaderboard with its plots and examples, as one page that needs no network."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from plotly.offline import get_plotlyjs

from sentiment_lab.analysis.audit.text import details
from sentiment_lab.analysis.leaderboard import figures
from sentiment_lab.analysis.leaderboard.board import Block, Row
from sentiment_lab.analysis.leaderboard.ranking import leaderboard
from sentiment_lab.analysis.leaderboard.verdict import seed_commands, verdict
from sentiment_lab.analysis.report import plots
from sentiment_lab.analysis.report.examples import GOOD_WITHIN, ErrorAnalysis
from sentiment_lab.errors import UserError
from sentiment_lab.files import write_text
from sentiment_lab.scoring.scores import score

_DETAILED_ROWS = 30  # on the whole page, which bounds its size
_COSTS = ("fit", "params", "texts/s")  # scores come before the settings, and these after them


def write_report(folders: Sequence[Path], output: Path, **selection: Any) -> None:
    """`selection` is `metric`, `where` and `top`, as for `leaderboard`."""
    if output.is_dir() or output.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"'{output}' is not the name of a page. Name a file such as report.html.")
    board = leaderboard(folders, **selection)
    most = min(max(_DETAILED_ROWS // max(len(board.blocks), 1), 1), len(plots.COLOURS))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("report.html").render(
        sections=[
            _section(block, ErrorAnalysis(block, most) if position < _DETAILED_ROWS else None)
            for position, block in enumerate(board.blocks)
        ],
        unranked=board.unranked,
        plotly=get_plotlyjs(),
        short_name=plots.short_name,
        good_within=GOOD_WITHIN,
    )
    write_text(output, page)


def _section(block: Block, errors: ErrorAnalysis | None) -> dict[str, Any]:
    cells = figures.figures(block)
    section: dict[str, Any] = {
        "block": block,
        "errors": errors,
        "caption": figures.caption(block),
        "verdict": verdict(block),
        "commands": seed_commands(block),
        "settings": figures.setting_columns(block),
        "figures": {name: column for name, column in cells.items() if name not in _COSTS},
        "costs": {name: column for name, column in cells.items() if name in _COSTS},
        "bars": _bars(block.rows),
        "footnotes": figures.footnotes(block, cells, None),
        "colour": partial(plots.colour, errors.subjects if errors else []),
        "audit": details(block.record.audit) if block.record.audit else "",
    }
    if errors:
        section |= {
            "training_plots": [
                *plots.learning_plots(block, errors),
                *plots.choice_plots(block, errors),
            ],
            "quality_plots": list(plots.quality_plots(errors)),
            "scores": [score(errors.labels, subject.answers) for subject in errors.subjects],
        }
    return section


def _bars(rows: list[Row]) -> list[list[float]]:
    """Each row's low end, mean and high end, in percent of the span of all the intervals."""
    points = [sorted([row.reported.mean, *row.reported.interval]) for row in rows]
    low, high = min(point[0] for point in points), max(point[2] for point in points)
    return [[round(100 * (x - low) / (high - low or 1), 1) for x in point] for point in points]
