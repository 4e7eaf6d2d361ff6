"""From a file's bytes, compressed or not, to blocks of whole lines."""

import bz2
import codecs
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from sentiment_lab.data import limits
from sentiment_lab.data.batch import Options
from sentiment_lab.errors import UserError

BLOCK = 2**20  # characters
_OPENERS: dict[str, Callable[..., IO[Any]]] = {
    ".gz": gzip.open,  # type: ignore[dict-item]
    ".bz2": bz2.open,
    ".xz": lzma.open,
}

# Undecodable bytes become a character that no text holds, so that their line can be named.
_BAD, _MARK_BAD = "\udfff", "sentiment_lab.mark"
codecs.register_error(_MARK_BAD, lambda error: (_BAD, error.end))  # type: ignore[attr-defined]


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
        raise _undecodable(path, text, 1, options)
    return _unix_line_ends(text)


def read_blocks(path: Path, options: Options, whole_lines: bool = True) -> Iterator[str]:
    """The file's text in blocks. Only `\\n` ends a line, and every line has one."""
    check_encoding(options)
    opener = _OPENERS.get(path.suffix.lower(), open)
    try:
        if opener is not open:
            with opener(path, "rb") as packed:
                limits.check_unpacked(path, packed.seek(limits.unpacked_limit(path) + 1))
        settings = {"encoding": options.encoding, "errors": _MARK_BAD}
        with opener(path, "rt", newline="", **settings) as file:
            start = file.read(BLOCK).rstrip("\n")
        # Where lines end in \n, a lone \r is a stray inside a text and must not split its row.
        with opener(path, "rt", newline="\n" if "\n" in start else None, **settings) as file:
            yield from _blocks(file, path, options, whole_lines)
    except (EOFError, UnicodeError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
        raise UserError(
            f"{path} cannot be read: {error}. Check that it is complete, that its suffix is "
            f"right, and that {options.flag('encoding')}={options.encoding} fits it."
        ) from error


def _blocks(file: IO[str], path: Path, options: Options, whole_lines: bool) -> Iterator[str]:
    line = 1
    while block := file.read(BLOCK):
        rest = file.readline(limits.MAX_ROW)
        block = (block + rest).removeprefix("\ufeff")
        if _BAD in block or (line == 1 and block.count("\0", 0, 64) > 8):  # NULs: UTF-16
            raise _undecodable(str(path), block, line, options)
        block = _unix_line_ends(block)
        line += block.count("\n")
        if whole_lines and len(rest) == limits.MAX_ROW:
            raise limits.too_long(f"{path}:{line}")
        yield block + "\n" if whole_lines and not block.endswith("\n") else block


def _unix_line_ends(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if "\r" in text:
        text = re.sub(r"\r+(\n?)", lambda found: found[1] or " ", text)
    return text


def _undecodable(path: str, text: str, first_line: int, options: Options) -> UserError:
    line = first_line + text.count("\n", 0, max(text.find(_BAD), 0))
    return UserError(
        f"Line {line} of {path} is not {options.encoding} text. Name the file's encoding, such "
        f"as {options.flag('encoding')}=cp1252 (Western Windows), gb18030, big5 or utf-16 "
        "(Excel's Unicode text), or save it again as UTF-8."
    )
