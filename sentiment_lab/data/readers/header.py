"""Finding the row that names a table's columns, if there is one."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median_high

from sentiment_lab.data import names
from sentiment_lab.data.readers.options import Options

Rows = Sequence[Sequence[str]]
SAMPLE_ROWS = 300
_SEARCHED = 30  # rows that a title and export details may take up
_LONGEST_NAME = 30  # characters, in a header further down than that


def find_header(rows: Rows, options: Options) -> int | None:
    """The header's position among the first rows of a table."""
    if rows and names.SUGGESTED in rows[0]:  # a sheet, whatever the files beside it need
        return 0
    filled = {at: sum(bool(cell.strip()) for cell in row) for at, row in enumerate(rows)}
    filled = {at: count for at, count in filled.items() if count}
    if options.header is False or not filled:
        return None
    top = list(filled)[:_SEARCHED]
    known = {at: _known_names(rows[at], options) for at in top if filled[at] > 1}
    named = [
        at
        for at, count in known.items()
        if count > (at != top[0] and _has_number(rows[at])) and not _holds_label(rows, at)
    ]
    if named:
        return max(named, key=known.__getitem__)
    if filled[top[0]] > 1 and _names_a_column(rows, top[0], options):
        return top[0]
    usual = median_high(filled.values())
    first = next((at for at in top if filled[at] >= max(min(usual, 2), usual / 2)), top[0])
    if options.header or _differs_from_other_rows(rows, first):
        return first
    lone = filled[top[0]] == 1 and _known_names(rows[top[0]], options)
    if lone:
        return top[0]
    # Sorting a file, or joining two, leaves its header anywhere.
    short = (at for at in filled if at > top[-1] and max(map(len, rows[at])) < _LONGEST_NAME)
    lower = (at for at in short if filled[at] > 1 and _known_names(rows[at][:20], options) > 1)
    return next((at for at in lower if not _holds_label(rows, at)), None)


def first_row(rows: Rows, header: int | None) -> int:
    """Where the data starts: below the header, or above it if rows stand there and not a title."""
    if not header:
        return 0 if header is None else 1
    width = sum(bool(cell.strip()) for cell in rows[header])
    full = [at for at, row in enumerate(rows) if sum(bool(c.strip()) for c in row) > width / 2]
    body = [rows[at] for at in full if at != header]
    columns = _other_cells([rows[header], *body], 0)
    labels = {n: Counter(cells) for n, cells in enumerate(columns) if looks_like_labels(cells)}

    def is_data(row: Sequence[str]) -> bool:
        cells = [cell.strip().casefold() for cell in row]
        if not labels:
            return _has_number(row) and _numbers(row) == _numbers(body[-1])
        return any(
            n < len(cells) and (counts[cells[n]] > 1 or names.polarity(cells[n]) is not None)
            for n, counts in labels.items()
        )

    # A line of export details, such as `Version,1`, can pass for a row; those below it do not.
    above = {at: is_data(rows[at]) for at in full if at < header}
    starts = (at for at in above if above[at] and fmean(above[n] for n in above if n >= at) > 0.7)
    return next(starts, header + 1)


def column_names(header: Sequence[str], width: int) -> list[str]:
    """Distinct names. A column that has none is called by its number, from 1."""
    found: dict[str, None] = {}
    for position in range(width):
        name = header[position].strip() if position < len(header) else ""
        name = name or str(position + 1)
        while name in found:
            name += f"_{position + 1}"
        found[name] = None
    return list(found)


def looks_like_labels(cells: Sequence[str]) -> bool:
    """Short values that come again and again."""
    counts = Counter(cell.strip().casefold() for cell in cells if cell.strip())
    if not counts or median_high(map(len, counts.elements())) > 40:
        return False
    return len(counts) <= min(counts.total() / 2, 100) or all(
        names.polarity(cell) is not None or cell in ("0", "1") for cell in counts
    )


def _known_names(row: Sequence[str], options: Options) -> int:
    """How many cells name a column that we look for."""
    wanted = {names.column_key(name) for name in options.named_columns if not name.isdecimal()}
    cells = [names.words(cell) for cell in row if cell.strip() and len(cell) < 200]
    # "Customer review" is a name among other names, but may be a text alone or beside a number.
    lenient = len(cells) > 1 and not _has_number(row)
    return sum(
        "".join(parts) in wanted
        or names.COLUMN_NAMES.issuperset(parts)
        or (lenient and len(parts) <= 3 and parts[-1] in names.COLUMN_NAMES)
        for parts in cells
    )


def _names_a_column(rows: Rows, at: int, options: Options) -> bool:
    """Whether a cell is just a column's name, even if its neighbour is named like a label."""
    return not _has_number(rows[at]) and any(
        _known_names([cell], options) and cell.strip().casefold() not in others
        for cell, others in zip(rows[at], _other_cells(rows, at), strict=True)
    )


def _numbers(row: Sequence[str]) -> list[bool]:
    return [names.as_number(cell) is not None for cell in row]


def _has_number(row: Sequence[str]) -> bool:
    return any(_numbers(row))


def _other_cells(rows: Rows, at: int) -> list[list[str]]:
    """Each column of one row, without that row and its copies: joined files repeat their header."""
    others = [row for row in rows if row != rows[at]]
    columns = ((row[n] for row in others if n < len(row)) for n in range(len(rows[at])))
    return [[cell.strip().casefold() for cell in cells if cell.strip()] for cells in columns]


def _holds_label(rows: Rows, at: int) -> bool:
    return any(
        cell.strip().casefold() in others and looks_like_labels(others)
        for cell, others in zip(rows[at], _other_cells(rows, at), strict=True)
    )


def _differs_from_other_rows(rows: Rows, at: int) -> bool:
    """Whether a row of unfamiliar words stands over numbers or labels and is neither."""
    cells = [cell.strip() for cell in rows[at]]
    if len(cells) > 1 and cells == [str(column) for column in range(len(cells))]:
        return True  # what pandas writes for columns without names
    if len(cells) < 2 or _has_number(cells) or _holds_label(rows, at):
        return False
    if any(map(_reads_like_a_review, cells)):
        return False  # a first row whose label is rare or mistyped
    for cell, others in zip(cells, _other_cells(rows[at:], 0), strict=True):
        if cell and others and names.polarity(cell) is None:
            numbers = sum(names.as_number(value) is not None for value in others)
            if numbers > 0.9 * len(others) or looks_like_labels(others):
                return True
    return False


def _reads_like_a_review(cell: str) -> bool:
    if cell.endswith(("?", "？", ":", ")")):  # surveys name their columns by their questions
        return False
    return len(cell.split()) > 5 or cell.endswith(("!", "！", "。")) or "，" in cell
