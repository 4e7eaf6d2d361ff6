"""From a file's bytes, compressed or not, to blocks of whole lines in UTF-8."""

import bz2
import codecs
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np

from sentiment_lab.data import limits
from sentiment_lab.data.readers.batch import Options
from sentiment_lab.errors import UserError

BLOCK = 2**20  # bytes
_OPENERS: dict[str, Callable[..., IO[Any] | gzip.GzipFile]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}

# Undecodable bytes become a character that no text holds, so that their line can be named.
_BAD, _MARK_BAD = "\udfff", "sentiment_lab.mark"
codecs.register_error(_MARK_BAD, lambda error: (_BAD, error.end))


def inner_name(path: Path) -> Path:
    """The file's name without the suffix of its compression."""
    return Path(path.stem if path.suffix.lower() in _OPENERS else path.name)


def check_encoding(options: Options) -> None:
    try:
        "a".encode(options.encoding)
    except (LookupError, ValueError):
        raise UserError(
            f"{options.flag('encoding')}={options.encoding} is not an encoding. Usual ones are "
            "utf-8, utf-16, cp1252 (Western Windows), gb18030, big5 and shift_jis."
        ) from None


def decode(data: bytes, path: str, options: Options) -> str:
    """A whole small file."""
    text = data.decode(options.encoding, _MARK_BAD).removeprefix("\ufeff")
    if _BAD in text:
        raise _undecodable(path, 1 + text.count("\n", 0, text.find(_BAD)), options)
    return text.replace("\r\n", "\n") if "\r" in text else text


def read_blocks(path: Path, options: Options, any_length: bool = False) -> Iterator[bytes]:
    """Valid UTF-8 in which only `\\n` ends a line, and every line has one.

    Bytes, because Arrow parses them as they are.
    """
    line, held = 1, list[bytes]()
    for chunk in chain(_read_chunks(path, options), [b""]):
        cut = chunk.rfind(b"\n") + 1
        if chunk and not cut:
            held.append(chunk)
            if not any_length and sum(map(len, held)) > limits.MAX_ROW:
                raise limits.too_long(f"{path}:{line}")
        elif chunk or any(held):
            block = b"".join([*held, memoryview(chunk)[:cut] or b"\n"])
            held = [chunk[cut:]]
            try:
                block.decode()
            except UnicodeDecodeError as error:
                raise _undecodable(
                    path, line + count_lines(block[: error.start]), options
                ) from None
            line += count_lines(block)
            yield _without_returns(block) if b"\r" in block else block


def count_lines(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


def _read_chunks(path: Path, options: Options) -> Iterator[bytes]:
    check_encoding(options)
    opener = _OPENERS.get(path.suffix.lower())
    try:
        if opener:
            with opener(path) as packed:
                limits.check_unpacked(path, packed.seek(limits.unpacked_limit(path) + 1))
        with opener(path) if opener else path.open("rb") as file:
            chunks: Iterator[bytes] = iter(partial(file.read, BLOCK), b"")
            if codecs.lookup(options.encoding).name != "utf-8":
                texts = codecs.iterdecode(chunks, options.encoding, _MARK_BAD)
                chunks = (text.encode(errors="surrogatepass") for text in texts)
            start = next(chunks, b"").removeprefix(codecs.BOM_UTF8)
            if start.count(0, 0, 64) > 8:  # UTF-16, which without its mark can pass for UTF-8
                raise _undecodable(path, 1, options)
            old_mac = re.match(rb"[^\r\n]*\r++[^\n]", start) and (
                start.count(b"\r") - start.count(b"\r\n") > start.count(b"\n")
            )
            for chunk in filter(None, chain([start], chunks)):
                yield re.sub(rb"\r\n?", b"\n", chunk) if old_mac else chunk
    except (EOFError, UnicodeError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
        raise UserError(
            f"{path} cannot be read: {error}. Check that it is complete, that its suffix is "
            f"right, and that {options.flag('encoding')}={options.encoding} fits it."
        ) from error


def _without_returns(block: bytes) -> bytes:
    """Where lines end in `\\n`, a lone `\\r` is a stray in a text and must not split its row."""
    block = block.replace(b"\r\n", b"\n")
    return re.sub(rb"\r+(\n?)", lambda found: found[1] or b" ", block) if b"\r" in block else block


def _undecodable(path: Path | str, line: int, options: Options) -> UserError:
    return UserError(
        f"Line {line} of {path} is not {options.encoding} text. Name the file's encoding, such "
        f"as {options.flag('encoding')}=cp1252 (Western Windows), gb18030, big5 or utf-16 "
        "(Excel's Unicode text), or save it again as UTF-8."
    )
