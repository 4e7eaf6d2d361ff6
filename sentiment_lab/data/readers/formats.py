"""Which reader a file needs."""

from collections.abc import Callable, Iterator
from pathlib import Path

from sentiment_lab.data.readers.batch import Batch
from sentiment_lab.data.readers.decoding import inner_name
from sentiment_lab.data.readers.delimited import read_delimited
from sentiment_lab.data.readers.json_files import read_json
from sentiment_lab.data.readers.options import Options
from sentiment_lab.data.readers.parquet import read_parquet
from sentiment_lab.data.readers.spreadsheets import read_spreadsheet
from sentiment_lab.errors import UserError

Reader = Callable[[Path, Options, str], Iterator[Batch]]  # the string names the file in places

TABLE_READERS: dict[str, Reader] = {
    **dict.fromkeys([".csv", ".tsv"], read_delimited),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], read_json),
    **dict.fromkeys([".parquet", ".parq", ".pq"], read_parquet),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_spreadsheet),
}
_PARQUET_WITH_CODEC = (".parquet.gzip", ".parquet.snappy", ".parquet.zstd")  # as pandas' docs do


def suffix_of(path: Path) -> str:
    """The suffix that tells a file's format: `.csv` for Reviews.CSV.gz."""
    if path.name.lower().endswith(_PARQUET_WITH_CODEC):
        return ".parquet"
    return inner_name(path).suffix.lower()


def read_file(path: Path, options: Options, source: str) -> Iterator[Batch]:
    """A file's rows, in any format. `source` names the file in their places."""
    if suffix_of(path) in (".tar", ".tgz", ".7z", ".rar", ".zst"):
        raise UserError(f"{path} is an archive. Unpack it, and name the file or folder inside.")
    return TABLE_READERS.get(suffix_of(path), read_delimited)(path, options, source)
