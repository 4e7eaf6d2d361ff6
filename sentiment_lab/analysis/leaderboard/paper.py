"""Tables for a paper: scores as mean ± deviation, marked where they differ beyond chance."""

from dataclasses import replace
from typing import Any

from sentiment_lab.analysis.leaderboard import figures
from sentiment_lab.analysis.leaderboard.board import Block, Leaderboard, Row, labelled
from sentiment_lab.analysis.leaderboard.figures import DIFFERS, Cell
from sentiment_lab.analysis.leaderboard.markup import Table
from sentiment_lab.runs.configurations import grouped
from sentiment_lab.scoring.statistics import LEVEL


def block_table(block: Block, group_by: str | None, costs: bool) -> Table:
    """One block's rows. With `costs`, it has all the columns of the terminal's table."""
    numbers = figures.figures(block)
    for at, row in enumerate(block.rows):
        numbers["test" if row.test else "val"][at] = _score(block, row)
    notes = [*figures.footnotes(block, numbers, group_by), _legend([block])]
    if costs:
        words = figures.name_columns(block) | figures.setting_columns(block)
        return Table(words, numbers, figures.caption(block), notes)
    numbers = {name: cells for name, cells in numbers.items() if name not in figures.COSTS}
    swept = {key for row in block.rows for key in row.variant}
    settings = {key: each for key, each in figures.setting_columns(block).items() if key in swept}
    words = {"model": [row.title for row in block.rows], **settings}
    return Table(words, numbers, f"{block.title}: {figures.caption(block)}", notes)


def pivot_table(board: Leaderboard) -> Table:
    """A line for each model, and a column for each data set."""
    lines, metrics = _lines(board), {block.metric for block in board.blocks}
    numbers = {}
    for at, block in enumerate(board.blocks):
        heading = f"{block.title}: {block.metric}" if len(metrics) > 1 else block.title
        numbers[heading] = [_score(block, rows[at], marked=True) for rows in lines.values()]
    caption = "; ".join(map(figures.metric_text, sorted(metrics)))
    notes = [
        note
        for block, column in zip(board.blocks, numbers.values(), strict=True)
        for note in figures.footnotes(block, {block.title: column}, board.group_by)
    ]
    notes = [*dict.fromkeys(notes), _legend(board.blocks)]
    return Table({"model": list(lines)}, numbers, f"Test {caption}", notes)


def pivot_facts(board: Leaderboard) -> list[dict[str, Any]]:
    """The same for a spreadsheet: each data set's mean and deviation, as fractions."""
    found = []
    for name, rows in _lines(board).items():
        line: dict[str, Any] = {"model": name}
        for block, row in zip(board.blocks, rows, strict=True):
            line[block.title] = row and row.reported.mean
            line[f"{block.title} sd"] = row and row.reported.spread
        found.append(line)
    return found


def _lines(board: Leaderboard) -> dict[str, list[Row | None]]:
    """By a model's name, its row in each block.

    The name has the settings that tell that model's rows apart in any one block. Others may
    differ from block to block, as a default that follows the data does.
    """
    keys: dict[str, dict[str, Any]] = {}
    for block in board.blocks:
        for twins in grouped(block.rows, lambda row: row.title):
            for row in twins:
                keys.setdefault(row.title, {}).update(row.variant if len(twins) > 1 else {})
    lines: dict[str, list[Row | None]] = {}
    for at, block in enumerate(board.blocks):
        for row in reversed(block.rows):  # should two rows share a name, the better one stays
            known = row.configuration.settings | row.settings
            name = labelled(row.title, {key: known[key] for key in keys[row.title] if key in known})
            lines.setdefault(name, [None] * len(board.blocks))[at] = row

    def place(name: str) -> tuple[bool, float, str]:
        """The baseline first, and then by mean rank."""
        pairs = [pair for pair in zip(board.blocks, lines[name], strict=True) if pair[1]]
        ranks = [row.rank for _, row in pairs if row]
        return all(row is not block.baseline for block, row in pairs), sum(ranks) / len(ranks), name

    return {name: lines[name] for name in sorted(lines, key=place)}


def _score(block: Block, row: Row | None, marked: bool = False) -> Cell:
    """`marked` adds the marks that a block's own table has beside the interval."""
    if row is None:
        return Cell("–")
    cell = figures.score_cell(block.metric, row.reported, " ± ")
    marks = DIFFERS if row.comparison and row.comparison.differs else ""
    marks += figures.marks(row) if marked else ""
    return replace(cell, text=cell.text + marks, is_best=row.rank == 1)


def _legend(blocks: list[Block]) -> str:
    against = (
        "the baseline" if any(block.baseline for block in blocks) else "the best on validation"
    )
    return (
        "Scores are the mean ± the standard deviation over runs. "
        f"{DIFFERS} Differs from {against} in a paired test with Holm's correction (p < {LEVEL})."
    )
