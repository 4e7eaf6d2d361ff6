"""CSV, TSV, `label ||| text`, fastText's lines and plain lines."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from sentiment_lab.data.readers.batch import Batch, Options, Places, transpose
from sentiment_lab.data.readers.decoding import count_lines, inner_name, read_blocks
from sentiment_lab.data.readers.dialect import Dialect, find_dialect
from sentiment_lab.data.readers.guard import unguarded
from sentiment_lab.data.readers.quoting import mend_quotes

_BLOCKS_AHEAD = 2
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)(?: ,(?= ))?")


def read_delimited(path: Path, options: Options, source: str) -> Iterator[Batch]:
    blocks = read_blocks(path, options)
    start = next(blocks, b"").decode()
    line = 1
    if hint := _EXCEL_HINT.match(start):
        start, line = start[hint.end() :], 2
        options = replace(options, delimiter=options.delimiter or hint[1])
    if _is_fasttext(start):
        yield from _read_fasttext(chain([start.encode()], blocks), source)
        return
    dialect = find_dialect(start, inner_name(path).suffix.lower(), options)
    line += dialect.skip
    blocks = chain([start.split("\n", dialect.skip)[-1].encode()], blocks)
    if dialect.quoted:
        blocks = mend_quotes(blocks, dialect.delimiter, source, line)
    # Arrow parses without Python's lock, so the next blocks are read and checked meanwhile.
    with ThreadPoolExecutor(_BLOCKS_AHEAD) as pool:
        parsing: deque[Future[Batch]] = deque()
        for block in filter(None, blocks):
            parsing.append(pool.submit(_parse_block, block, dialect, source, line))
            line += count_lines(block)
            if len(parsing) > _BLOCKS_AHEAD:
                yield parsing.popleft().result()
        yield from map(Future.result, parsing)


def read_lines(path: Path, options: Options, source: str) -> Iterator[Batch]:
    """One text per line, whatever it holds."""
    for places, lines in numbered_lines(read_blocks(path, options), source):
        yield Batch({"text": lines}, places)


def numbered_lines(blocks: Iterable[bytes], source: str) -> Iterator[tuple[Places, list[str]]]:
    first = 1
    for block in blocks:
        lines = block.decode().split("\n")[:-1]
        yield Places(f"{source}:", range(first, first + len(lines))), lines
        first += len(lines)


def _parse_block(block: bytes, dialect: Dialect, source: str, first: int) -> Batch:
    batch = _parse_regular(block, dialect, source, first) or _parse(block, dialect, source, first)
    if dialect.guarded:
        columns = {name: list(map(unguarded, batch.values(name))) for name in batch.columns}
        return replace(batch, columns=columns)
    return batch


def _parse_regular(block: bytes, dialect: Dialect, source: str, first: int) -> Batch | None:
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
        return Batch(dict(zip(dialect.names, columns, strict=True)), Places(f"{source}:", lines))
    return None


def _parse(block: bytes, dialect: Dialect, source: str, first: int) -> Batch:
    width = len(dialect.names)
    # Only the last column, or one of two, is sure to be the one that spilled over.
    sure = width == 2 or dialect.free == width - 1
    rows: list[list[str]] = []
    lines, faults = [], {}
    for line, cells in dialect.records(block.decode()):
        if width > 1 and not "".join(cells).strip():
            continue
        if not sure and "".join(cells[width:]).strip():
            faults[len(rows)] = "more cells than columns"
        rows.append(cells if len(cells) == width else dialect.fit(cells))
        lines.append(first + line)
    return Batch(transpose(dialect.names, rows), Places(f"{source}:", np.array(lines)), faults)


def _is_fasttext(start: str) -> bool:
    lines = [line for line in start.split("\n", 50)[:50] if line.strip()]
    return sum(bool(_FASTTEXT_LABEL.search(line)) for line in lines) > len(lines) / 2


def _read_fasttext(blocks: Iterable[bytes], source: str) -> Iterator[Batch]:
    for places, lines in numbered_lines(blocks, source):
        filled = [at for at, line in enumerate(lines) if line.strip()]
        parts = [_FASTTEXT_LABEL.split(lines[at]) for at in filled]  # text, label, text, ...
        yield Batch(
            {
                "label": [" ".join(row[1::2]) for row in parts],
                "text": ["".join(row[::2]).strip() for row in parts],
            },
            Places(places.prefix, np.array(filled) + places.rows[0]),
            {at: "several labels" for at, row in enumerate(parts) if len(row) > 3},
        )
