"""Rows as CSV, JSON lines, Parquet or Excel. In each of them, text stays text."""

import csv
import io
import json
import math
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any, TextIO

from sentiment_lab.data.names import as_csv_text
from sentiment_lab.data.readers.batch import Batch
from sentiment_lab.data.readers.cells import as_text
from sentiment_lab.errors import UserError
from sentiment_lab.files import atomic
from sentiment_lab.importing import import_extra
from sentiment_lab.inference.explanation import Influence, strongest
from sentiment_lab.inference.inputs import Kinds, is_long_integer
from sentiment_lab.terminal import say

# What JSON may leave as it is, but a terminal obeys, a reader ends a line at, or UTF-8 cannot hold.
_TO_ESCAPE = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=as_text).encode
_EXCEL_ROWS, _EXCEL_CELL = 1_048_575, 32_767
_DATES: dict[type, str] = {
    date: "yyyy-mm-dd",
    datetime: "yyyy-mm-dd hh:mm:ss",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


@dataclass(frozen=True)
class Table:
    """Rows to write, a batch at a time."""

    columns: dict[str, Kinds]
    batches: Iterable[Batch]
    rows: int | None
    worksheet: str  # its name in a workbook
    encoding: str = "utf-8"  # as CSV or JSON lines


def check_output(path: Path) -> None:
    """Refuse a path that `save` cannot write."""
    if path.suffix.lower() not in _WRITERS or path.is_dir():
        raise UserError(f"--output {path} must name a file that ends in {', '.join(_WRITERS)}.")


def save(table: Table, path: Path) -> None:
    """Write a file in the format that its suffix names, whole or not at all."""
    try:
        with atomic(path) as draft:
            _WRITERS[path.suffix.lower()](table, draft)
    except UnicodeEncodeError as error:
        raise UserError(
            f"{path} is to be in {table.encoding}, which lacks the character "
            f"{error.object[error.start]!r}. Write .xlsx or .parquet instead."
        ) from None


def json_line(value: Any) -> str:
    """One line of JSON lines, safe to print on a terminal."""
    try:
        line = _encode(value)
    except ValueError:  # JSON has no NaN, so it becomes null
        line = _encode(
            json.loads(json.dumps(value, default=as_text), parse_constant=lambda _: None)
        )
    return _TO_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", line) + "\n"


def print_csv(
    table: Table, file: TextIO, end: str = "\r\n", clean: Callable[[str], str] = str
) -> None:
    """Write CSV that no spreadsheet runs, and say how many cells that took a mark."""
    marked = 0

    def cell(value: Any) -> Any:
        nonlocal marked
        if isinstance(value, int | float) and value == value:
            return value
        text = clean(as_text(value))
        guarded = as_csv_text(text)
        marked += guarded != text
        return guarded

    writer = csv.writer(file, lineterminator=end)
    for columns in _sheet(table):
        writer.writerows(zip(*(map(cell, column) for column in columns), strict=True))
        file.flush()
    if marked:
        say(
            f"Cells marked with a leading ' so that no spreadsheet runs them: {marked:,}. "
            "sentiment_lab reads them back without it; .xlsx, .jsonl and .parquet need no mark."
        )


def _write_csv(table: Table, path: Path) -> None:
    # Without the byte order mark, Excel reads Chinese as the system's own encoding.
    encoding = "utf-8-sig" if table.encoding == "utf-8" else table.encoding
    with path.open("w", encoding=encoding, newline="") as file:
        print_csv(table, file)


def _write_jsonl(table: Table, path: Path) -> None:
    header = list(table.columns)
    with path.open("w", encoding=table.encoding, newline="") as file:
        for batch in table.batches:
            rows = zip(*map(batch.values, header), strict=True)
            file.writelines(json_line(dict(zip(header, row, strict=True))) for row in rows)


def _write_parquet(table: Table, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def array(column: Any, kind: pa.DataType) -> pa.Array:
        if not isinstance(column, list) and column.type == kind:
            return column
        values = column if isinstance(column, list) else column.to_pylist()
        if kind == pa.string():
            values = [None if value is None else as_text(value) for value in values]
        return pa.array(values, kind)

    types = list(map(_arrow_type, table.columns.values()))
    schema = pa.schema(zip(table.columns, types, strict=True))
    with pq.ParquetWriter(path, schema) as file:
        for batch in table.batches:
            columns = [batch.columns.get(name, [None] * len(batch)) for name in table.columns]
            file.write_batch(pa.record_batch(list(map(array, columns, types)), schema=schema))


def _arrow_type(kinds: Kinds) -> Any:
    """A column of mixed or nested values is kept as text."""
    import pyarrow as pa

    kind = float if kinds == {int, float} else next(iter(kinds)) if len(kinds) == 1 else str
    if isinstance(kind, pa.DataType):
        return kind
    if kind == list[str]:
        return pa.list_(pa.string())
    if kind is Influence:
        word = {"word": pa.string(), "start": pa.int64(), "end": pa.int64(), "weight": pa.float64()}
        return pa.list_(pa.struct(word))
    names = {bool: "bool", int: "int64", float: "double", date: "date32", datetime: "timestamp[us]"}
    return pa.type_for_alias(names.get(kind, "string"))


def _write_excel(table: Table, path: Path) -> None:
    xlsxwriter = import_extra("xlsxwriter", "excel")
    _check_excel(table.rows or 0, _EXCEL_ROWS, "rows")
    rows = (row for columns in _sheet(table) for row in zip(*columns, strict=True))
    with tempfile.TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "remove_timezone": True}
        # XlsxWriter leaves its archive open if it cannot finish it, and that fails again at exit.
        packed = io.BytesIO()
        book = xlsxwriter.Workbook(packed, options)
        sheet = book.add_worksheet(table.worksheet)
        sheet.freeze_panes(1, 0)
        styles = {kind: book.add_format({"num_format": code}) for kind, code in _DATES.items()}
        try:
            with book:
                for number, row in enumerate(rows):
                    _check_excel(number, _EXCEL_ROWS, "rows")
                    for column, value in enumerate(row):
                        _write_cell(sheet, (number, column), value, styles)
        except xlsxwriter.exceptions.FileCreateError as error:  # it wraps the system's error
            raise error.args[0] from None
    path.write_bytes(packed.getbuffer())


def _write_cell(sheet: Any, at: tuple[int, int], value: Any, styles: dict[type, Any]) -> None:
    if type(value) in styles:
        sheet.write_datetime(*at, value, styles[type(value)])
    elif isinstance(value, int | float) and not is_long_integer(value) and math.isfinite(value):
        sheet.write(*at, value)
    elif text := as_text(value):
        _check_excel(len(text), _EXCEL_CELL, f"characters in a cell (see row {at[0]:,})")
        if text.startswith("<r>"):  # XlsxWriter would take the whole string for its own XML
            sheet.write_rich_string(*at, text[0], text[1], text[2:])
        else:
            sheet.write_string(*at, text)


def _check_excel(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise UserError(f"Excel holds at most {limit:,} {what}. Write .csv or .parquet instead.")


def _sheet(table: Table) -> Iterator[list[list[Any]]]:
    """The columns of the header and then of each batch, with explanations as people read them."""
    yield [[name] for name in table.columns]
    for batch in table.batches:
        yield [
            list(map(_in_words, batch.values(name))) if Influence in kinds else batch.values(name)
            for name, kinds in table.columns.items()
        ]


def _in_words(explanation: list[Influence]) -> str:
    return "; ".join(filter(None, [strongest(explanation, 1), strongest(explanation, -1)]))


_WRITERS: dict[str, Callable[[Table, Path], None]] = {
    ".csv": _write_csv,
    ".jsonl": _write_jsonl,
    ".parquet": _write_parquet,
    ".xlsx": _write_excel,
}
