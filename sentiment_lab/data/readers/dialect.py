"""How a delimited file is laid out, as its first lines show."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from sentiment_lab.data import limits
from sentiment_lab.data.names import SUGGESTED, as_number, polarity
from sentiment_lab.data.readers.guard import is_guarded, unguarded
from sentiment_lab.data.readers.header import (
    SAMPLE_ROWS,
    Rows,
    column_names,
    find_header,
    first_row,
    looks_like_labels,
)
from sentiment_lab.data.readers.options import Options
from sentiment_lab.data.readers.quoting import Mender, written_with_quotes

_NOT_IN_PROSE, _IN_PROSE = ("|||", "\t"), (";", ",", "|")
_DELIMITERS = _NOT_IN_PROSE + _IN_PROSE  # the rarest in text first: it wins a tie


class Evidence(NamedTuple):
    """What speaks for a delimiter, the weightiest first."""

    headed: bool
    labelled: bool  # whether a column holds labels
    regular: float  # the share of rows of one width


@dataclass(frozen=True)
class Dialect:
    """What is needed to cut a file's lines into named cells."""

    delimiter: str
    quoted: bool
    names: tuple[str, ...] = ("text",)
    skip: int = 0  # lines above the first row
    skip_rows: int = 0  # the same, as a spreadsheet counts them
    titles: tuple[int, ...] = ()  # those of them, from 0, that are neither blank nor the header
    free: int = 0  # the column whose text may hold delimiters without quotes
    guarded: bool = False  # whether a `'` stands before each cell that looks like a formula

    def records(self, block: str) -> Iterator[tuple[int, list[str]]]:
        """Each row's first line, counted from 0, and its cells."""
        if not self.quoted:
            for line, text in enumerate(block.split("\n")[:-1]):
                yield line, text.split(self.delimiter)
            return
        csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.MAX_ROW))
        reader = csv.reader(io.StringIO(block), delimiter=self.delimiter)
        line = 0
        for cells in reader:
            yield line, cells
            line = reader.line_num

    def fit(self, cells: list[str]) -> list[str]:
        """One cell per column: missing ones are blank, surplus ones belong to the free column."""
        width = len(self.names)
        padded = width > 1 and self.delimiter in (",", ";", "\t")  # as spreadsheets do
        while padded and len(cells) > width and not cells[-1].strip():
            cells = cells[:-1]
        if len(cells) <= width:
            return cells + [""] * (width - len(cells))
        end = self.free + len(cells) - width + 1
        text = self.delimiter.join(cells[self.free : end])
        return [*cells[: self.free], text, *cells[end:]]


def find_dialect(start: str, suffix: str, options: Options) -> Dialect:
    """The layout of a file that begins with `start`. Without a table in it, a line is a text."""
    spreadsheet = {".csv": ",", ".tsv": "\t"}.get(suffix)
    # The delimiter that was named is that of the files beside a sheet, and not its own.
    if options.delimiter and SUGGESTED not in start.partition("\n")[0]:
        return _try(start, options.delimiter.replace("\\t", "\t"), options)[1]
    sample = start[: start.find("\n", 2**16) + 1] or start
    for (headed, labelled, regular), dialect in _candidates(sample, options):
        expected = spreadsheet or dialect.delimiter in _NOT_IN_PROSE
        if len(dialect.names) > 1 and (headed or labelled or (expected and regular >= 0.9)):
            return _try(start, dialect.delimiter, options)[1]
    lines = Dialect(spreadsheet or "\n", quoted=bool(spreadsheet))
    first = [lines.fit(cells) for _, cells in islice(lines.records(sample), 1)]
    if (spreadsheet or options.header) and find_header(first, options) == 0:
        return replace(lines, names=tuple(column_names(first[0], 1)), skip=1, skip_rows=1)
    return lines


def _candidates(sample: str, options: Options) -> list[tuple[Evidence, Dialect]]:
    """The layouts that the sample could have, the likeliest first."""
    tried = [_try(sample, mark, options) for mark in _NOT_IN_PROSE if mark in sample]
    # Commas that recur in texts can look like a table; a tab in every row is no accident.
    found = [each for each in tried if each[0].labelled and each[0].regular >= 0.9]
    if not found:
        found = tried + [_try(sample, mark, options) for mark in _IN_PROSE if mark in sample]
    return sorted(found, key=lambda each: each[0], reverse=True)


def _try(start: str, delimiter: str, options: Options) -> tuple[Evidence, Dialect]:
    """The layout under one delimiter, after the evidence for it."""
    quoted = delimiter in (",", ";") or (
        len(delimiter.encode()) == 1
        and delimiter not in '"\n'
        and written_with_quotes(start, delimiter)
    )
    dialect = Dialect(delimiter, quoted)
    if quoted:
        start = Mender(delimiter).mend(start)[0]
    records = list(islice(dialect.records(start), SAMPLE_ROWS))
    rows = [cells[: limits.MAX_COLUMNS + 1] for _, cells in records]  # enough to refuse it
    at = find_header(rows, options)
    header = [] if at is None else rows[at]
    top = first_row(rows, at)
    body = [row for row in rows[top:] if "".join(row).strip() and row is not header]
    width = len(header) or _width(body, delimiter)
    guarded = is_guarded(header, body)
    dialect = replace(
        dialect,
        guarded=guarded,
        names=tuple(column_names(list(map(unguarded, header)) if guarded else header, width)),
        skip=records[top - 1][0] + 1 + "".join(rows[top - 1]).count("\n") if top else 0,
        skip_rows=top,
        titles=tuple(records[n][0] for n in range(top) if n != at and "".join(rows[n]).strip()),
    )
    dialect = replace(dialect, free=_free_column(dialect, body))
    split = [row for row in body if len(row) > 1]
    mostly_split = len(split) >= 0.7 * len(body)
    columns = zip(*map(dialect.fit, split), strict=True)
    labelled = mostly_split and any(
        looks_like_labels(cells) and sum(map(bool, cells)) > len(split) / 2 for cells in columns
    )
    regular = sum(len(row) == width > 1 for row in body) / max(len(body), 1)
    return Evidence(len(header) > 1 and mostly_split, labelled, regular), dialect


def _width(rows: Rows, delimiter: str) -> int:
    """The columns of a file without a header, whose texts may hold the delimiter."""
    widths = Counter(len(row) for row in rows if len(row) > 1) or Counter([1])
    usual, count = widths.most_common(1)[0]
    if count >= 0.9 * widths.total():
        return usual
    return min(widths) if delimiter in _DELIMITERS else 2


def _free_column(dialect: Dialect, rows: list[list[str]]) -> int:
    """The column that holds the most text once surplus cells are given to it."""
    width = len(dialect.names)
    if width == 2:  # a label at either end settles it, however short the texts are
        ends = [{row[end].strip() for row in rows if len(row) > 1} for end in (0, -1)]
        plain = [all(polarity(c) is not None or as_number(c) is not None for c in e) for e in ends]
        if any(plain):
            return max((0, 1), key=lambda end: (not plain[end], len(ends[end])))

    def length(column: int) -> int:
        return sum(
            len(cell)
            for row in rows
            for cell in row[column : column + max(len(row) - width, 0) + 1]
        )

    return max(range(width), key=length)
