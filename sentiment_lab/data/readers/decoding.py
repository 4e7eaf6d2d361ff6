"""From a file's bytes, compressed or not, to blocks of whole lines in UTF-8."""

import bz2
import codecs
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np

from sentiment_lab.data import limits
from sentiment_lab.data.readers.options import Options
from sentiment_lab.errors import UserError

BLOCK = 2**20  # bytes
_OPENERS: dict[str, Callable[..., IO[Any] | gzip.GzipFile]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def inner_name(path: Path) -> Path:
    """The file's name without the suffix of its compression."""
    return Path(path.stem if path.suffix.lower() in _OPENERS else path.name)


def check_encoding(options: Options) -> None:
    """Refuse a name that is no text encoding."""
    try:
        "a".encode(options.encoding)
    except (LookupError, ValueError):
        raise UserError(
            f"{options.flag('encoding')}={options.encoding} is not an encoding. Usual ones are "
            "utf-8, utf-16, cp1252 (Western Windows), gb18030, big5 and shift_jis."
        ) from None


def decode(chunks: Iterable[bytes], source: Path | str, options: Options) -> Iterator[str]:
    """Bytes as text, in the encoding that the user named and without a byte order mark."""
    line = 1
    try:
        for number, text in enumerate(codecs.iterdecode(chunks, options.encoding)):
            line += text.count("\n")
            yield text if number else text.removeprefix("\ufeff")
    except UnicodeError as error:
        raise undecodable(error, source, options, line) from None


def undecodable(
    error: UnicodeError, source: Path | str, options: Options, line: int = 1
) -> UserError:
    """The error for bytes that could not be decoded, in a part that starts at `line`."""
    if isinstance(error, UnicodeDecodeError):
        line += error.object[: error.start].decode(options.encoding, "replace").count("\n")
    return UserError(
        f"Line {line} of {source} is not {options.encoding} text. Save it again as UTF-8, which "
        "Excel calls CSV UTF-8. Or, if all your files have the same encoding, name it: gb18030, "
        "big5, utf-16 (Excel's Unicode text), or "
        + options.advise("for Western Windows", "encoding", "cp1252")
    )


def read_blocks(path: Path, options: Options, json: bool = False) -> Iterator[bytes]:
    """Valid UTF-8 in which only `\\n` ends a line, and every line has one.

    Bytes, because Arrow parses them as they are. A line of `json` may hold any number of texts.
    """
    line, held, unbroken = 1, list[bytes](), 0
    for chunk in chain(_read_chunks(path, options), [b""]):
        cut = chunk.rfind(b"\n") + 1
        unbroken = 0 if cut or (json and b'"' in chunk) else unbroken + len(chunk)
        if unbroken > limits.MAX_ROW:
            raise limits.too_long(f"{path}:{line}")
        if chunk and not cut:
            held.append(chunk)
        elif chunk or any(held):
            block = b"".join([*held, memoryview(chunk)[:cut] or b"\n"])
            held = [chunk[cut:]]
            line += count_lines(block)
            yield _without_returns(block) if b"\r" in block else block


def count_lines(block: bytes) -> int:
    """As `block.count(b"\\n")`, in a fraction of its time."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


def unpacked_size(path: Path, limit: int) -> int:
    """The bytes that a file holds, compressed or not, counted no further than just past `limit`."""
    if path.suffix.lower() not in _OPENERS:
        return path.stat().st_size
    with _opened(path) as file:
        return file.seek(limit + 1)


def _read_chunks(path: Path, options: Options) -> Iterator[bytes]:
    check_encoding(options)
    if path.suffix.lower() in _OPENERS:
        limits.check_unpacked(path, unpacked_size(path, limits.unpacked_limit(path)))
    with _opened(path) as file:
        texts = decode(iter(partial(file.read, BLOCK), b""), path, options)
        yield from _with_newlines(text.encode(errors="replace") for text in texts if text)


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes] | gzip.GzipFile]:
    opener = _OPENERS.get(path.suffix.lower())
    try:
        with opener(path) if opener else path.open("rb") as file:
            yield file
    except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
        raise limits.damaged(path, "a compressed file", error) from error


def _with_newlines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Excel for the Mac ends its lines in `\\r` alone."""
    start = next(chunks, b"")
    returns_only = re.match(rb"[^\r\n]*\r++[^\n]", start) and (
        start.count(b"\r") - start.count(b"\r\n") > start.count(b"\n")
    )
    for chunk in filter(None, chain([start], chunks)):
        yield re.sub(rb"\r\n?", b"\n", chunk) if returns_only else chunk


def _without_returns(block: bytes) -> bytes:
    """Where lines end in `\\n`, a lone `\\r` is a stray in a text and must not split its row."""
    block = block.replace(b"\r\n", b"\n")
    return re.sub(rb"\r+(\n?)", lambda found: found[1] or b" ", block) if b"\r" in block else block
