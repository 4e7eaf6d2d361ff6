"""CSV, TSV, `label ||| text`, fastText's lines and plain lines."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from sentiment_lab.data.batch import Batch, Options, Places, transpose
from sentiment_lab.data.decoding import inner_name, read_blocks
from sentiment_lab.data.dialect import Dialect, find_dialect
from sentiment_lab.data.quoting import mend_quotes

_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)(?: ,(?= ))?")


def read_delimited(path: Path, options: Options, source: str) -> Iterator[Batch]:
    blocks = read_blocks(path, options)
    start = next(blocks, "")
    line = 1
    if hint := _EXCEL_HINT.match(start):
        start, line = start[hint.end() :], 2
        options = replace(options, delimiter=options.delimiter or hint[1])
    if _is_fasttext(start):
        yield from _read_fasttext(chain([start], blocks), source)
        return
    dialect = find_dialect(start, inner_name(path).suffix.lower(), options)
    line += dialect.skip
    blocks = chain(start.split("\n", dialect.skip)[-1:], blocks)
    for block in mend_quotes(blocks, dialect.delimiter) if dialect.quoted else blocks:
        yield _parse_regular(block, dialect, source, line) or _parse(block, dialect, source, line)
        line += block.count("\n")


def read_lines(path: Path, options: Options, source: str) -> Iterator[Batch]:
    """One text per line, whatever it holds."""
    for places, lines in numbered_lines(read_blocks(path, options), source):
        yield Batch({"text": lines}, places)


def numbered_lines(blocks: Iterable[str], source: str) -> Iterator[tuple[Places, list[str]]]:
    first = 1
    for block in blocks:
        lines = block.split("\n")[:-1]
        yield Places(f"{source}:", range(first, first + len(lines))), lines
        first += len(lines)


def _parse_regular(block: str, dialect: Dialect, source: str, first: int) -> Batch | None:
    """Arrow's reading of a block, if every row has one cell per column, as Arrow requires."""
    import pyarrow as pa
    import pyarrow.compute as pc
    from pyarrow import csv

    if len(dialect.delimiter.encode()) > 1 or len(dialect.names) == 1:
        return None
    data = block.encode()
    with suppress(pa.ArrowInvalid):
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(
                column_names=dialect.names, block_size=len(data) + 1, use_threads=False
            ),
            csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char='"' if dialect.quoted else False,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(dialect.names, pa.string())),
        )
        columns = [column.combine_chunks() for column in table.columns]
        lines = np.arange(first, first + len(table))
        if len(table) != data.count(b"\n"):
            breaks = sum(np.from_dlpack(pc.count_substring(column, "\n")) for column in columns)
            lines += np.cumsum(breaks) - breaks
        filled = np.flatnonzero(sum(np.from_dlpack(pc.binary_length(column)) for column in columns))
        if len(filled) < len(table):
            columns, lines = [column.take(filled) for column in columns], lines[filled]
        return Batch(dict(zip(dialect.names, columns, strict=True)), Places(f"{source}:", lines))
    return None


def _parse(block: str, dialect: Dialect, source: str, first: int) -> Batch:
    width = len(dialect.names)
    # Only the last column, or one of two, is sure to be the one that spilled over.
    sure = width == 2 or dialect.free == width - 1
    rows: list[list[str]] = []
    lines, faults = [], {}
    for line, cells in dialect.records(block):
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


def _read_fasttext(blocks: Iterable[str], source: str) -> Iterator[Batch]:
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
