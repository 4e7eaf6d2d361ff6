"""A `.zip` file, as the file or folder that it holds."""

import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sentiment_lab.data import limits
from sentiment_lab.data.readers.decoding import unpacked_size
from sentiment_lab.data.readers.options import Options

_ENTRY = 4_096  # bytes of disk that even an empty file takes


@contextmanager
def unpacked(path: Path, options: Options) -> Iterator[Path]:
    """A temporary folder with an archive's contents and name. Any other path stays as it is."""
    if path.suffix.lower() != ".zip" or path.is_dir():
        yield path
        return
    # Windows writes names in the encoding of its text files, but never in UTF-16.
    encoding = options.encoding if "a".encode(options.encoding) == b"a" else "utf-8"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, path.name)
        folder.mkdir()
        try:
            with zipfile.ZipFile(path, metadata_encoding=encoding) as archive:
                members = archive.infolist()
                limits.check_unpacked(path, sum(max(one.file_size, _ENTRY) for one in members))
                size, limit = 0, limits.unpacked_limit(path)
                for member in members:
                    member.filename = member.filename.replace("\\", "/")  # as PowerShell writes
                    file = Path(archive.extract(member, folder))
                    if not file.name.startswith("."):  # macOS adds a ._a.csv.gz that is no gzip
                        size += unpacked_size(file, limit)  # it may be compressed in its turn
                        limits.check_unpacked(path, size)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
            raise limits.damaged(path, "a .zip file", error) from error
        yield folder
