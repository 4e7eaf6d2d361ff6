"""Finding the row that names a table's columns, if there is one."""

from collections import Counter
from collections.abc import Sequence
from statistics import median_high

from sentiment_lab.data import names
from sentiment_lab.data.batch import Options

Rows = Sequence[Sequence[str]]
_SEARCHED = 30  # rows that a title and export details may take up


def find_header(rows: Rows, options: Options) -> int | None:
    """The header's position among the first rows of a table."""
    filled = {at: sum(bool(cell.strip()) for cell in row) for at, row in enumerate(rows)}
    filled = {at: count for at, count in filled.items() if count}
    if options.header is False or not filled:
        return None
    usual = median_high(filled.values())
    top = list(filled)[:_SEARCHED]
    # A lone cell is a title or a text, unless the table has one column and it comes first.
    named = [
        at
        for at in top
        if (filled[at] > 1 or at == top[0])
        and known_names(rows[at], options, exact=filled[at] == 1)
        and not _repeats_below(rows, at)
    ]
    if named:
        return max(named, key=lambda at: (filled[at] > 1, known_names(rows[at], options)))
    first = next((at for at in top if filled[at] >= max(min(usual, 2), usual / 2)), top[0])
    return first if options.header or _differs_from_rows_below(rows, first) else None


def known_names(row: Sequence[str], options: Options, exact: bool = True) -> int:
    """How many cells are names of columns that we look for, or if not `exact` end in one."""
    known = names.TEXT_NAMES | names.LABEL_NAMES | names.RATING_NAMES
    wanted = {names.column_key(name) for name in options.wanted if not name.isdigit()}
    split = [names.words(cell) for cell in row if len(cell) < 200]
    return sum(
        "".join(parts) in wanted
        or (known.issuperset(parts) if exact else len(parts) <= 3 and parts[-1] in known)
        for parts in split
    )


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


def _below(rows: Rows, at: int, column: int) -> list[str]:
    """A column's cells under a row, but for copies of that row, which joined files leave."""
    return [
        row[column].strip().casefold()
        for row in rows[at + 1 :]
        if column < len(row) and row[column].strip() and row != rows[at]
    ]


def _repeats_below(rows: Rows, at: int) -> bool:
    """Whether the row holds a label, as no header does."""
    for column, cell in enumerate(rows[at]):
        below = _below(rows, at, column)
        if cell.strip().casefold() in below and looks_like_labels(below):
            return True
    return False


def _differs_from_rows_below(rows: Rows, at: int) -> bool:
    cells = [cell.strip() for cell in rows[at]]
    if len(cells) > 1 and cells == [str(column) for column in range(len(cells))]:
        return True  # what pandas writes for columns without names
    if _repeats_below(rows, at) or any(names.as_number(cell) is not None for cell in cells):
        return False
    for column, cell in enumerate(cells):
        below = _below(rows, at, column)
        if cell and below and len(cells) > 1 and names.polarity(cell) is None:
            numbers = sum(names.as_number(value) is not None for value in below)
            if numbers > 0.9 * len(below) or looks_like_labels(below):
                return True
    return False
