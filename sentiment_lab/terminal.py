"""Results go to standard output, everything else to standard error, and text stays text."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from tqdm import tqdm

# Control codes, line separators, direction overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """One line that a terminal shows and does not obey."""
    return _UNPRINTABLE.sub(
        lambda found: " " if found[0].isspace() else found[0].encode("unicode_escape").decode(),
        text,
    )


def say(message: str = "") -> None:
    """Tell the user what is going on, above any progress bar."""
    tqdm.write("\n".join(map(plain, message.split("\n"))), file=sys.stderr)


def progress(items: Iterable[Any] | None = None, **options: Any) -> tqdm:
    """A bar that appears only on a terminal, and only if the work takes a moment."""
    return tqdm(items, disable=None, leave=False, delay=0.5, dynamic_ncols=True, **options)


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]], left: int = 1) -> None:
    """Print a result. The first `left` columns are words, the others numbers.

    A cell is a string, or a `rich.text.Text` whose content has been through `plain`.
    """
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, name in enumerate(header):
        table.add_column(
            plain(name), justify="left" if position < left else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(plain(cell) if isinstance(cell, str) else cell for cell in row))
    Console(markup=False, emoji=False, highlight=False, force_jupyter=False).print(table)
