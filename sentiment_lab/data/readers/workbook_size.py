"""How much memory a zipped workbook will take, found before the library that reads it takes it.

That library fills every cell up to the last one with a value, and copies a shared text into each
cell that refers to it, so a few kilobytes can become gigabytes.
"""

import re
import zipfile
from collections.abc import Iterator

import numpy as np

from sentiment_lab.data.readers.decoding import BLOCK

_CELL = 32  # bytes that even an empty cell takes
_FILLED = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
_SHARED = re.compile(rb't="s"[^>]*><v>(\d{1,9})<')
_OPEN_DOCUMENT = re.compile(rb"<table:(?:covered-)?table(-row|-cell)?([ /][^>]*)?>")
_REPEATED = re.compile(rb'-repeated="(\d{1,9})"')


def unpacked_sizes(book: zipfile.ZipFile) -> Iterator[int]:
    """Sizes in bytes, of which none may be past the limit. The next is found only if asked for."""
    yield sum(part.file_size for part in book.infolist())
    names = book.namelist()
    if "content.xml" in names:
        yield _open_document_size(book.read("content.xml"))
    shared = [0]
    if "xl/sharedStrings.xml" in names:
        blocks = _blocks(book, "xl/sharedStrings.xml", b"</si>")
        shared = [len(text) for block in blocks for text in block.split(b"</si>")[:-1]] or shared
    sheets = (name for name in names if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name))
    yield sum(_sheet_size(book, name, shared) for name in sheets)


def _blocks(book: zipfile.ZipFile, name: str, end: bytes) -> Iterator[bytes]:
    """A part of the workbook, in blocks that are cut after `end`."""
    rest = b""
    with book.open(name) as part:
        while chunk := part.read(max(BLOCK, len(rest))):
            block, found, rest = (rest + chunk).rpartition(end)
            yield block + found


def _sheet_size(book: zipfile.ZipFile, name: str, shared: list[int]) -> int:
    lengths, letters, rows, texts = np.array(shared), set[bytes](), 0, 0
    for block in _blocks(book, name, b"</row>"):
        if cells := _FILLED.findall(block):
            letters.update(column for column, _ in cells)
            rows = max(rows, int(cells[-1][1]))
        texts += int(lengths.take(list(map(int, _SHARED.findall(block))), mode="clip").sum())
    return _CELL * rows * max(map(_column_number, letters), default=0) + texts


def _column_number(letters: bytes) -> int:
    """1 for A, 27 for AA."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))


def _open_document_size(content: bytes) -> int:
    size = row = rows = column = height = width = 0
    for tag in _OPEN_DOCUMENT.finditer(content):
        attributes = tag[2] or b""
        times = int(found[1]) if (found := _REPEATED.search(attributes)) else 1
        if tag[1] == b"-row":
            row, rows, column = row + times, times, 0
        elif tag[1] == b"-cell":
            column += times
            if b"value-type" in attributes:
                height, width = row, max(width, column)
            if b"value-type" in attributes and not attributes.endswith(b"/"):
                size += rows * times * (content.find(b"</table:", tag.end()) - tag.end())
        else:  # the next sheet
            size, row, height, width = size + _CELL * height * width, 0, 0, 0
    return size + _CELL * height * width
