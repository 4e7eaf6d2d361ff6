"""Any files or folders as a stream of batches, labelled or not, with every column kept."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from sentiment_lab.data.readers.archives import unpacked
from sentiment_lab.data.readers.batch import Batch
from sentiment_lab.data.readers.folders import read_parts
from sentiment_lab.data.readers.layout import check_exists, find_splits
from sentiment_lab.data.readers.options import Options
from sentiment_lab.errors import UserError


def read_table(path: Path, options: Options | None = None) -> Iterator[Batch]:
    """Rows come in the file's order. Text formats and Parquet are read in flat memory."""
    options = options or Options()
    check_exists(path)
    with unpacked(path, options) as root:
        splits = find_splits(root, options, to_train=False)
        if len(splits) > 1:
            inside = ", ".join(str(path / paths[0].relative_to(root)) for paths in splits.values())
            unpack = "" if root == path else ", once you have unpacked it"
            raise UserError(f"{path} holds several splits. Name one of them{unpack}: {inside}.")
        yield from filter(None, read_parts(splits["train"], options, root))


def no_rows(source: Path | str) -> UserError:
    """The error for a file or folder with nothing to read."""
    return UserError(f"{source} holds no rows. Check that it is the right one.")


def as_paths(paths: Path | Sequence[Path]) -> list[Path]:
    """One path or several, as a list."""
    return [paths] if isinstance(paths, Path) else list(paths)
