"""The leaderboard with its plots and examples, as one page that needs no network."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from sentiment_lab.analysis.audit.text import details
from sentiment_lab.analysis.leaderboard import figures
from sentiment_lab.analysis.leaderboard.board import Block
from sentiment_lab.analysis.leaderboard.ranking import leaderboard
from sentiment_lab.analysis.leaderboard.verdict import seed_commands, verdict
from sentiment_lab.analysis.report import plots
from sentiment_lab.analysis.report.breakdown import breakdowns
from sentiment_lab.analysis.report.examples import GOOD_WITHIN, examples, good_subjects
from sentiment_lab.analysis.report.subjects import Study, series
from sentiment_lab.data.grouping import shown
from sentiment_lab.files import write_text
from sentiment_lab.pages.rendering import check_page_name, render
from sentiment_lab.scoring.automation import automation
from sentiment_lab.scoring.scores import score
from sentiment_lab.scoring.statistics import Estimate

# These two are for the whole page, and bound its size.
_DETAILED_ROWS = 30
_TEXT_BYTES = 3_000_000


def write_report(folders: Sequence[Path], output: Path, **selection: Any) -> None:
    """`selection` is `metric`, `where`, `top` and `baseline`, as for `leaderboard`."""
    check_page_name(output)
    board = leaderboard(folders, **selection)
    detailed, sections = board.blocks[:_DETAILED_ROWS], []
    for block in detailed:
        study = Study(block, _DETAILED_ROWS // len(detailed))
        sections.append(_overview(block, study) | _details(block, study, len(detailed)))
    sections += [_overview(block, None) for block in board.blocks[_DETAILED_ROWS:]]
    page = render(
        __package__,
        "report.html",
        sections=sections,
        unranked=board.unranked,
        good_within=GOOD_WITHIN,
    )
    write_text(output, page)


def _overview(block: Block, study: Study | None) -> dict[str, Any]:
    cells = figures.figures(block)
    mixes_splits = len({row.test is None for row in block.rows}) > 1  # bars share one scale
    return {
        "block": block,
        "study": study,
        "series": partial(series, study),
        "caption": figures.caption(block),
        "verdict": verdict(block),
        "commands": seed_commands(block),
        "settings": figures.setting_columns(block),
        "figures": {name: column for name, column in cells.items() if name not in figures.COSTS},
        "costs": {name: column for name, column in cells.items() if name in figures.COSTS},
        "mixes_splits": mixes_splits,
        "bars": _bars([row.val if mixes_splits else row.reported for row in block.rows]),
        "footnotes": figures.footnotes(block, cells, None),
        "audit": details(block.record.audit) if block.record.audit else "",
    }


def _details(block: Block, study: Study, studies: int) -> dict[str, Any]:
    subjects, sliced = study.subjects, breakdowns(block, study)
    return {
        "legend": [series(study, subject.row) for subject in subjects],
        "training_plots": [*plots.learning_plots(block, study), *plots.choice_plots(block, study)],
        "size_curves": plots.size_curves(block),
        "quality_plots": list(plots.quality_plots(study)),
        "scores": [score(study.labels, subject.answers) for subject in subjects],
        "automation": [automation(subject.answers) for subject in subjects],
        "breakdowns": sliced,
        "time_plots": list(plots.time_plots(block, study, sliced)),
        "score_text": partial(figures.score_text, block.metric),
        "shown": shown,
        "good": [series(study, subject.row).name for subject in good_subjects(study)],
        "examples": study.texts is not None and examples(study, _TEXT_BYTES // studies),
    }


def _bars(scores: list[Estimate]) -> list[list[float]]:
    """Each row's low end, mean and high end, in percent of the span of all the intervals."""
    points = [sorted([each.mean, *each.interval]) for each in scores]
    low, high = min(point[0] for point in points), max(point[2] for point in points)
    return [[round(100 * (x - low) / (high - low or 1), 1) for x in point] for point in points]
