"""Any file or folder as a stream of batches, labelled or not, with every column kept."""

from collections.abc import Iterator
from pathlib import Path

from sentiment_lab.data.readers.batch import Batch, Options
from sentiment_lab.data.readers.folders import entries, find_splits, read_parts
from sentiment_lab.errors import UserError, suggest


def read_table(path: Path, options: Options | None = None) -> Iterator[Batch]:
    """Rows come in the file's order. Text formats and Parquet are read in flat memory."""
    check_exists(path)
    splits = find_splits(path)
    if len(splits) > 1:
        inside = ", ".join(str(paths[0]) for paths in splits.values())
        raise UserError(f"{path} holds several splits. Name one of them: {inside}.")
    return filter(None, read_parts(splits["train"], options or Options(), path))


def check_exists(path: Path) -> None:
    if not path.exists():
        nearby = [entry.name for entry in entries(path.parent)] if path.parent.is_dir() else []
        raise UserError(
            f"There is no file or folder '{path}'. {suggest(path.name, nearby)}".strip()
        )
