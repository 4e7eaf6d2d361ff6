"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from sentiment_lab.data import limits
from sentiment_lab.data.readers.batch import BATCH_ROWS, Batch, Places
from sentiment_lab.data.readers.header import column_names
from sentiment_lab.data.readers.options import Options

_VALUE = 8  # bytes that even an empty value takes
_REPEATING = ("PLAIN_DICTIONARY", "RLE_DICTIONARY", "DELTA_BYTE_ARRAY")  # encodings


def read_parquet(path: Path, options: Options, source: str) -> Iterator[Batch]:
    """The file's rows, with each column in its own type."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with path.open("rb") as raw, pq.ParquetFile(raw, buffer_size=2**20) as file:
            size = 0
            for part in _unpacked_sizes(raw, file.metadata, limits.unpacked_limit(path)):
                limits.check_unpacked(path, size := size + part)
            names = column_names(file.schema_arrow.names, len(file.schema_arrow))
            first = 1
            for rows in file.iter_batches(BATCH_ROWS // 4):
                places = Places(f"{source}#", range(first, first + len(rows)))
                yield Batch(dict(zip(names, rows.columns, strict=True)), places)
                first += len(rows)
    except pa.ArrowException as error:
        raise limits.damaged(path, "Parquet", error) from error


def _unpacked_sizes(raw: IO[bytes], metadata: Any, limit: int) -> Iterator[int]:
    """The bytes that the values will take, part by part, found without taking that many.

    The file states its pages' sizes, but a page holds a repeated value or prefix only once.
    """
    import pyarrow.parquet as pq

    for number in range(metadata.num_columns):
        column = metadata.schema.column(number)
        chunks = [metadata.row_group(n).column(number) for n in range(metadata.num_row_groups)]
        yield sum(chunk.num_values for chunk in chunks) * max(_VALUE, column.length or 0)
        if column.physical_type != "BYTE_ARRAY":
            continue
        pages = [chunk.total_uncompressed_size for chunk in chunks]
        encodings = {encoding for chunk in chunks for encoding in chunk.encodings}
        if sum(pages) > limit or encodings.isdisjoint(_REPEATING):
            yield sum(pages)
            continue
        # No value is longer than its pages, so that many rows are safe to unpack at a time.
        by_prefix = any(encoding.startswith("DELTA") for encoding in encodings)
        rows = min(limit // max(*pages, 1), BATCH_ROWS) if by_prefix else BATCH_ROWS
        coded = None if by_prefix else [column.path]
        file = pq.ParquetFile(raw, metadata=metadata, read_dictionary=coded, buffer_size=2**20)
        for batch in file.iter_batches(rows, columns=[column.path]):
            yield sum(map(_size, batch.columns))


def _size(array: Any) -> int:
    """The bytes of an array, with each repeated value counted every time."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_struct(array.type):
        return sum(map(_size, array.flatten()))
    if pa.types.is_nested(array.type):
        return _size(array.values)
    if pa.types.is_dictionary(array.type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    return array.nbytes
