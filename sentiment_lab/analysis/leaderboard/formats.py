"""The leaderboard as a terminal table, Markdown, LaTeX, JSON, CSV, folders or a DataFrame."""

import csv
import json
import os
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len, chop_cells

from sentiment_lab.analysis.leaderboard.board import Block, Leaderboard, brief
from sentiment_lab.analysis.leaderboard.figures import (
    MARKS,
    Cell,
    caption,
    facts,
    figures,
    footnotes,
    name_columns,
    score_text,
    setting_columns,
)
from sentiment_lab.analysis.leaderboard.markup import (
    Table,
    latex_table,
    markdown_table,
    markdown_text,
)
from sentiment_lab.analysis.leaderboard.paper import block_table, pivot_facts, pivot_table
from sentiment_lab.analysis.leaderboard.verdict import seed_commands, verdict
from sentiment_lab.data.names import as_csv_text
from sentiment_lab.runs.configurations import spelled
from sentiment_lab.terminal import plain, say

if TYPE_CHECKING:
    import pandas as pd

Words = dict[str, list[str]]
Numbers = dict[str, list[Cell]]

FORMATS = ("table", "json", "csv", "markdown", "latex", "paths")

_ONLY_COUNTED = {"pruned": "pruned trials", "repeated": "earlier runs of a seed that was run again"}


def print_leaderboard(board: Leaderboard, format: str = "table", pivot: bool = False) -> None:
    """Print it in one of `FORMATS`. `pivot` makes one table of models against data sets."""
    if format == "json":
        print(json.dumps(_all_facts(board), indent=2))
    elif format == "csv":
        _print_csv(pivot_facts(board) if pivot else _flat(board))
    elif format == "paths":
        for block in board.blocks:
            for row in block.rows:
                print(*(plain(str(folder)) for folder in row.folders(block.metric)), sep="\n")
    elif board.blocks and pivot:
        written = {"table": _pivot, "markdown": markdown_table, "latex": latex_table}[format]
        print(*written(pivot_table(board)), sep="\n")
    elif board.blocks:
        lines = {"table": _table, "markdown": _markdown, "latex": _latex}[format]
        print(*("\n".join(lines(block, board.group_by)) for block in board.blocks), sep="\n\n")


def print_unranked(board: Leaderboard) -> None:
    """List, on standard error, the runs that are in no row."""
    counts = Counter(run.status for run in board.unranked)
    if counts:
        say("\nNot ranked:" if board.blocks else "No run can be ranked:")
    for run in board.unranked:
        if run.status not in _ONLY_COUNTED:
            say(f"  {run.status}: {plain(str(run.folder))}")
            for line in textwrap.wrap(plain(run.reason), _width() - 4, max_lines=4):
                say(f"    {line}")
    for status, meaning in _ONLY_COUNTED.items():
        if counts[status]:
            say(f"  {meaning}: {counts[status]}")


def to_frame(board: Leaderboard) -> "pd.DataFrame":
    """The columns of `--format csv`, with one row for each configuration."""
    import pandas as pd

    return pd.DataFrame(_flat(board))


def _all_facts(board: Leaderboard) -> list[dict[str, Any]]:
    return [facts(block, row) for block in board.blocks for row in block.rows]


def _flat(board: Leaderboard) -> list[dict[str, Any]]:
    """Rows of equal keys, with one for each differing setting in the place of `settings`."""
    rows = _all_facts(board)
    keys = dict.fromkeys(key for row in rows for key in row["settings"])
    flat = []
    for row in rows:
        cells: dict[str, Any] = {}
        for name, value in row.items():
            if name == "settings":  # `metric` is both a setting and a column
                cells |= {f"settings.{key}" if key in row else key: value.get(key) for key in keys}
            else:
                cells[name] = value
        flat.append(cells)
    return flat


def _print_csv(rows: list[dict[str, Any]]) -> None:
    def cell(value: Any) -> Any:
        if value is None or isinstance(value, int | float):
            return value
        return as_csv_text(plain(spelled(value)))

    writer = csv.writer(sys.stdout, lineterminator="\n")
    if rows:
        writer.writerow(map(cell, rows[0]))
    writer.writerows(map(cell, row.values()) for row in rows)


def _group_columns(block: Block, key: str) -> tuple[Words, Numbers]:
    rows, metric = [row for row in block.rows if row.stands_for], block.metric
    return {key: [brief(row.configuration.settings.get(key, "(none)")) for row in rows]}, {
        "rows": [Cell(str(len(row.stands_for))) for row in rows],
        "best val": [Cell(score_text(metric, row.stands_for[0])) for row in rows],
        "mean val": [Cell(score_text(metric, fmean(row.stands_for))) for row in rows],
        "worst val": [Cell(score_text(metric, row.stands_for[-1])) for row in rows],
    }


def _table(block: Block, group_by: str | None) -> Iterator[str]:
    names, settings, numbers = name_columns(block), setting_columns(block), figures(block)
    yield from _wrapped(f"{block.title}: {caption(block)}")
    # Settings get columns of their own where there is room, else a line under each row.
    for beneath, gap in ((False, 2), (False, 1), (True, 2), (True, 1)):
        header, rule, *lines = _aligned(names if beneath else names | settings, numbers, gap)
        if len(rule) <= _width():
            break
    yield from (header, rule)
    for row, line in zip(block.rows, lines, strict=True):
        yield line
        if beneath:
            yield from _wrapped(row.details, indent=len(names["#"][-1]) + gap + 2)
    for note in footnotes(block, numbers, group_by):
        yield from _wrapped(note)
    if group_by:
        yield from ("", *_aligned(*_group_columns(block, group_by), gap=2))
    yield from ("", *_folders(block))
    yield from ("", *_wrapped(verdict(block)))
    yield from (f"  {plain(command)}" for command in seed_commands(block))


def _folders(block: Block) -> Iterator[str]:
    """Each row's best run, below the folder that holds them all."""
    by_row = [[folder.resolve() for folder in row.folders(block.metric)] for row in block.rows]
    parent = Path(os.path.commonpath([folders[0].parent for folders in by_row]))
    named = parent.relative_to(Path.cwd()) if parent.is_relative_to(Path.cwd()) else parent
    yield from _wrapped(f"Folders in {named}:")
    width = len(str(block.rows[-1].rank))
    for row, (best, *others) in zip(block.rows, by_row, strict=True):
        more = f" and {len(others)} more" if others else ""
        yield plain(f"  #{row.rank:<{width}} {best.relative_to(parent)}{more}")
    if any(len(folders) > 1 for folders in by_row):
        yield "  (compare --format paths lists them all)"


def _aligned(words: Words, numbers: Numbers, gap: int) -> list[str]:
    """The heading, a rule and the rows."""
    columns, digits = [], {name: [cell.text for cell in cells] for name, cells in numbers.items()}
    for position, (heading, cells) in enumerate([*words.items(), *digits.items()]):
        texts = [plain(text) for text in (heading, *cells)]
        width = max(map(cell_len, texts))
        fills = [(text, " " * (width - cell_len(text))) for text in texts]
        columns.append(["".join(pair if position < len(words) else pair[::-1]) for pair in fills])
    header, *rows = ((" " * gap).join(cells) for cells in zip(*columns, strict=True))
    return [header.rstrip(), "─" * cell_len(header), *(row.rstrip() for row in rows)]


def _wrapped(text: str, indent: int = 0) -> list[str]:
    room = max(_width() - indent, 20)
    lines = textwrap.wrap(plain(text), room, break_on_hyphens=False)
    return [" " * indent + piece for line in lines for piece in chop_cells(line, room)]


def _width() -> int:
    return shutil.get_terminal_size().columns


def _pivot(table: Table) -> Iterator[str]:
    # Marks hang to the right of the digits.
    numbers = {
        name: [Cell(cell.text + " " * (_hanging(cells) - _hanging([cell]))) for cell in cells]
        for name, cells in table.numbers.items()
    }
    yield from (*_wrapped(table.caption), *_aligned(table.words, numbers, gap=2))
    for note in table.notes:
        yield from _wrapped(note)


def _hanging(cells: list[Cell]) -> int:
    return max(len(cell.text) - len(cell.text.rstrip(MARKS)) for cell in cells)


def _markdown(block: Block, group_by: str | None) -> Iterator[str]:
    yield from (f"### {markdown_text(block.title)}", "")
    yield from markdown_table(block_table(block, group_by, costs=True))
    if group_by:
        yield from ("", *markdown_table(Table(*_group_columns(block, group_by))))
    yield from ("", markdown_text(verdict(block)))
    if commands := seed_commands(block):
        yield from ("", *(f"    {plain(command)}" for command in commands))


def _latex(block: Block, group_by: str | None) -> Iterator[str]:
    return latex_table(block_table(block, group_by, costs=False))
