"""CSV, TSV, `label ||| text`, and any other text file."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from sentiment_lab.data import limits
from sentiment_lab.data.readers.batch import Batch, Places, transpose
from sentiment_lab.data.readers.decoding import count_lines, inner_name, read_blocks
from sentiment_lab.data.readers.dialect import Dialect, find_dialect
from sentiment_lab.data.readers.guard import unguarded
from sentiment_lab.data.readers.lines import is_fasttext, read_fasttext
from sentiment_lab.data.readers.options import Options
from sentiment_lab.data.readers.quoting import mend_quotes
from sentiment_lab.errors import UserError

# A block's batch, with sheet rows counted from 0, and how many rows it takes, blank ones too.
Parsed = tuple[Batch, int]

_BLOCKS_AHEAD = 2
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')


def read_delimited(path: Path, options: Options, source: str) -> Iterator[Batch]:
    """A table in whatever dialect its first lines show, or else one text to a line."""
    blocks = read_blocks(path, options)
    start = next(blocks, b"").decode()
    line = 1
    if hint := _EXCEL_HINT.match(start):
        start, line = start[hint.end() :], 2
        options = replace(options, delimiter=options.delimiter or hint[1])
    if is_fasttext(start):
        yield from read_fasttext(start, chain([start.encode()], blocks), options, source)
        return
    dialect = find_dialect(start, inner_name(path).suffix.lower(), options)
    if len(dialect.names) > limits.MAX_COLUMNS:
        raise UserError(
            f"{path} has more than {limits.MAX_COLUMNS:,} columns. "
            f"Save only those that are needed, or check {options.flag('delimiter')}."
        )
    titles: Places | None = Places(f"{source}:", [line + title for title in dialect.titles])
    blocks = chain([start.split("\n", dialect.skip)[-1].encode()], blocks)
    row = 1 + dialect.skip_rows  # a spreadsheet does not show the hint
    for batch, rows in _parse_blocks(blocks, dialect, source, line + dialect.skip):
        places = replace(batch.places, sheet_rows=np.asarray(batch.places.sheet_rows) + row)
        if dialect.guarded:
            cells = {name: list(map(unguarded, batch.values(name))) for name in batch.columns}
            batch = replace(batch, columns=cells)
        if batch:
            yield replace(batch, places=places, titles=titles)
            titles = None
        row += rows


def _parse_blocks(
    blocks: Iterable[bytes], dialect: Dialect, source: str, line: int
) -> Iterator[Parsed]:
    if dialect.quoted:
        blocks = mend_quotes(blocks, dialect.delimiter, source, line)
    # Arrow parses without Python's lock, so the next blocks are read and checked meanwhile.
    with ThreadPoolExecutor(_BLOCKS_AHEAD) as pool:
        parsing: deque[Future[Parsed]] = deque()
        for block in filter(None, blocks):
            parsing.append(pool.submit(_parse_block, block, dialect, source, line))
            line += count_lines(block)
            if len(parsing) > _BLOCKS_AHEAD:
                yield parsing.popleft().result()
        yield from map(Future.result, parsing)


def _parse_block(block: bytes, dialect: Dialect, source: str, first: int) -> Parsed:
    return _parse_regular(block, dialect, source, first) or _parse(block, dialect, source, first)


def _parse_regular(block: bytes, dialect: Dialect, source: str, first: int) -> Parsed | None:
    """Arrow's reading of a block, if every row has one cell per column, as Arrow requires."""
    import pyarrow as pa
    from pyarrow import csv

    if len(dialect.delimiter.encode()) > 1 or len(dialect.names) == 1:
        return None
    with suppress(pa.ArrowInvalid):
        table = csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(
                column_names=dialect.names, block_size=len(block) + 1, use_threads=False
            ),
            csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char='"' if dialect.quoted else False,
                newlines_in_values=False,  # only for finding where to cut a block, and we have one
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(dialect.names, pa.string()), check_utf8=False
            ),
        )
        columns = [column.chunk(0) for column in table.columns]
        ends = [np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1) for cells in columns]
        lines = np.arange(first, first + len(table))
        if len(table) != count_lines(block):  # a row starts lower for each break in a cell above
            for cells, offsets in zip(columns, ends, strict=True):
                breaks = np.flatnonzero(np.frombuffer(cells.buffers()[2], np.uint8) == ord("\n"))
                lines += np.searchsorted(breaks, offsets[:-1])
        filled = np.flatnonzero(np.diff(np.sum(ends, axis=0)))
        if len(filled) < len(table):
            columns, lines = [column.take(filled) for column in columns], lines[filled]
        places = Places(f"{source}:", lines, filled)
        return Batch(dict(zip(dialect.names, columns, strict=True)), places), len(table)
    return None


def _parse(block: bytes, dialect: Dialect, source: str, first: int) -> Parsed:
    width = len(dialect.names)
    # Only the last column, or one of two, is sure to be the one that spilled over.
    sure = width == 2 or dialect.free == width - 1
    rows: list[list[str]] = []
    lines, filled, faults = [], [], {}
    records = list(dialect.records(block.decode()))
    for row, (line, cells) in enumerate(records):
        if width > 1 and not "".join(cells).strip():
            continue
        if not sure and "".join(cells[width:]).strip():
            faults[len(rows)] = "more cells than columns"
        rows.append(cells if len(cells) == width else dialect.fit(cells))
        lines.append(first + line)
        filled.append(row)
    places = Places(f"{source}:", np.array(lines), np.array(filled))
    return Batch(transpose(dialect.names, rows), places, faults), len(records)
