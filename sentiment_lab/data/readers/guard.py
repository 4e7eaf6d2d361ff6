"""The `'` that keeps a spreadsheet from running a CSV cell, and taking it off again."""

import re
from collections.abc import Sequence

from sentiment_lab.data.names import SUGGESTED, as_csv_text

_ANSWERS = re.compile(r"predicted(_\d+)?")  # the column that `predict` adds


def unguarded(cell: str) -> str:
    """The text that `as_csv_text` was given."""
    return cell[1:] if cell.startswith("'") and as_csv_text(cell[1:]) == cell else cell


def is_guarded(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether these cells went through `as_csv_text`, so that their apostrophes are not text."""
    starts = ("'", "=", "+", "-", "@")
    cells = [cell for row in (header, *rows) for cell in row if cell.startswith(starts)]
    marked = sum(unguarded(cell) != cell for cell in cells)
    quoted = sum(cell.startswith("'") for cell in cells) - marked
    answered = any(map(_ANSWERS.fullmatch, header)) and any(n.startswith("p_") for n in header)
    if answered or SUGGESTED in header:
        return True
    # Someone may have removed those columns since. A guard misses no formula, and marks many.
    missed = any(as_csv_text(cell) != cell for cell in cells if not cell.startswith("'"))
    return not missed and marked > quoted + 2
