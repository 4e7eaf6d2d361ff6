"""Excel and OpenDocument workbooks."""

import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sentiment_lab.data import limits
from sentiment_lab.data.readers.batch import Batch, Places, transpose
from sentiment_lab.data.readers.cells import as_text
from sentiment_lab.data.readers.header import SAMPLE_ROWS, column_names, find_header, first_row
from sentiment_lab.data.readers.options import Options
from sentiment_lab.data.readers.workbook_size import unpacked_sizes
from sentiment_lab.errors import UserError, suggest
from sentiment_lab.importing import import_extra
from sentiment_lab.terminal import say


def read_spreadsheet(path: Path, options: Options, source: str) -> Iterator[Batch]:
    """The sheet that the user named, or the one that holds the data."""
    calamine = import_extra("python_calamine", "excel")
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                for size in unpacked_sizes(archive):
                    limits.check_unpacked(path, size)
        with path.open("rb") as file, calamine.load_workbook(file) as book:
            if options.sheet and options.sheet not in book.sheet_names:
                raise UserError(
                    f"{path} has no sheet '{options.sheet}'. "
                    + suggest(options.sheet, book.sheet_names)
                )
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False)
                for name in book.sheet_names
            }
            tables = {name: sheet.to_python() for name, sheet in sheets.items()}
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise limits.damaged(path, "a spreadsheet", error) from error
    name = options.sheet or _data_sheet(tables, path, options)
    if not (table := tables[name]):
        return
    start = [list(map(as_text, row)) for row in table[:SAMPLE_ROWS]]
    at = find_header(start, options)
    names = column_names([] if at is None else start[at], len(table[0]))
    top = sheets[name].start[0] + 1
    first = first_row(start, at)
    filled = [n for n, row in enumerate(table) if len(row) == 1 or any(c != "" for c in row)]
    rows = [n for n in filled if n >= first]
    prefix = f"{source}[{name}]:" if len(tables) > 1 else f"{source}:"
    yield Batch(
        transpose(names, [table[n] for n in rows]),
        Places(prefix, np.array(rows) + top),
        titles=Places(prefix, [top + n for n in filled if n < first and n != at]),
    )


def _data_sheet(tables: dict[str, list[list[Any]]], path: Path, options: Options) -> str:
    """The sheet with the data, where the others hold only notes or sums."""
    sizes = {name: sum(len(str(row)) for row in table) for name, table in tables.items()}
    best = max(sizes, key=sizes.__getitem__)
    rivals = [
        name
        for name, table in tables.items()
        if len(table) > 2 and (table[0] == tables[best][0] or (sizes[name] > sizes[best] / 5))
    ]
    if len(rivals) > 1:
        raise UserError(
            f"{path} has data on several sheets: {', '.join(rivals)}. "
            + options.advise("Choose one, as in", "sheet", best)
        )
    if others := [name for name, table in tables.items() if table and name != best]:
        say(f"Reading the sheet {best} of {path.name}, and not {', '.join(others)}")
    return best
