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

    raw = path.open("rb")
    try:
        with raw, pq.ParquetFile(raw, buffer_size=2**20) as file:
            _check_size(path, raw, file.metadata)
            names = column_names(file.schema_arrow.names, len(file.schema_arrow))
            first = 1
            for rows in file.iter_batches(BATCH_ROWS // 4):
                places = Places(f"{source}#", range(first, first + len(rows)))
                rows.validate(full=True)  # Arrow takes it on trust that strings are UTF-8
                yield Batch(dict(zip(names, map(_in_range, rows.columns), strict=True)), places)
                first += len(rows)
    except (pa.ArrowException, OSError) as error:  # the second is Arrow's for a damaged page
        raise limits.damaged(path, "Parquet", error) from error


def _in_range(column: Any) -> Any:
    """Dates that Python cannot hold, such as a database's "infinity", become text."""
    import pyarrow as pa

    if pa.types.is_date(column.type) or pa.types.is_timestamp(column.type):
        import pyarrow.compute as pc

        try:
            pc.min_max(column).as_py()
        except OverflowError:
            return column.cast(pa.string())
    return column


def _check_size(path: Path, raw: IO[bytes], metadata: Any) -> None:
    """Refuse a file that unpacks too far, without unpacking it.

    The file states its pages' sizes, but a page holds a repeated value or prefix only once.
    """
    size, repeating = 0, []
    for number in range(metadata.num_columns):
        column = metadata.schema.column(number)
        chunks = [metadata.row_group(n).column(number) for n in range(metadata.num_row_groups)]
        size += sum(chunk.num_values for chunk in chunks) * max(_VALUE, column.length or 0)
        if column.physical_type == "BYTE_ARRAY":
            encodings = {encoding for chunk in chunks for encoding in chunk.encodings}
            size += sum(chunk.total_uncompressed_size for chunk in chunks)
            if not encodings.isdisjoint(_REPEATING):
                repeating.append(_Repeating(raw, metadata, column.path, chunks))
    limits.check_unpacked(path, size)
    limit = limits.unpacked_limit(path)
    if size + sum(column.most_bytes() for column in repeating) > limit:  # else spare the counting
        size -= sum(chunk.total_uncompressed_size for one in repeating for chunk in one.chunks)
        for part in (part for column in repeating for part in column.sizes(limit)):
            limits.check_unpacked(path, size := size + part)


class _Repeating:
    """A column of texts whose pages hold less than its rows do."""

    def __init__(self, raw: IO[bytes], metadata: Any, path: str, chunks: list[Any]) -> None:
        import pyarrow.parquet as pq

        self.path, self.chunks = path, chunks
        self.by_prefix = any(e.startswith("DELTA") for chunk in chunks for e in chunk.encodings)
        coded = None if self.by_prefix else [path]
        self.file = pq.ParquetFile(raw, metadata=metadata, read_dictionary=coded, buffer_size=2**20)

    def most_bytes(self) -> int:
        """A bound that is quick to find: as if every value were the longest that can repeat."""
        import pyarrow.compute as pc

        total = 0
        for group, chunk in enumerate(self.chunks):
            longest = chunk.total_uncompressed_size
            if chunk.num_values and not self.by_prefix:  # one row brings the whole dictionary along
                first = next(self.file.iter_batches(1, [group], [self.path]))
                if first.num_columns and hasattr(first[0], "dictionary"):
                    longest = pc.max(pc.binary_length(first[0].dictionary)).as_py() or longest
            total += longest * chunk.num_values
        return total

    def sizes(self, limit: int) -> Iterator[int]:
        """The bytes of the values, for a few rows at a time."""
        # No value is longer than its pages, so that many rows are safe to unpack at once.
        safe = limit // max(chunk.total_uncompressed_size or 1 for chunk in self.chunks)
        rows = min(safe, BATCH_ROWS) if self.by_prefix else BATCH_ROWS
        for batch in self.file.iter_batches(rows, columns=[self.path]):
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
