"""Texts that wait in a temporary file, so that memory does not grow with them."""

import pickle
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from weakref import finalize
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.duplicates import copy_keys
from sentiment_lab.data.wording import openings

Ints = NDArray[np.int64]

_BYTES_IN_MEMORY = 1 << 20  # fewer never reach the disk
_BYTES_AT_ONCE = 1 << 22
_BYTES_TO_COMPARE, _MOST_PARTS = 1 << 24, 200  # each part is an open file


class StoredTexts:
    """Rows' texts by their ids. Every array of ids, in and out, ascends."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        finalize(self, self._file.close)
        self._size = 0

    def add(self, ids: Ints, texts: list[str]) -> None:
        """Keep some texts, whose ids follow those so far."""
        self._file.seek(self._size)
        pickle.dump((ids, texts), self._file)
        self._size = self._file.tell()

    def blocks(self, ids: Ints) -> Iterator[list[str]]:
        """The texts of these rows in order, some megabytes at a time."""
        block, start, end = list[str](), 0, 0
        while end < self._size:
            self._file.seek(end)
            held, texts = pickle.load(self._file)
            end = self._file.tell()
            wanted = ids[ids.searchsorted(held[0]) : ids.searchsorted(held[-1], "right")]
            block += map(texts.__getitem__, held.searchsorted(wanted).tolist())
            if block and (end - start >= _BYTES_AT_ONCE or end == self._size):
                yield block
                block, start = [], end

    def texts(self, ids: Ints) -> list[str]:
        """The texts of these rows, all at once. Repeats take no more memory."""
        distinct: dict[str, str] = {}
        return [distinct.setdefault(text, text) for block in self.blocks(ids) for text in block]

    def copy_keys(self, ids: Ints) -> Ints:
        """The `copy_keys` of these rows.

        Many texts are compared in parts. Near-copies open alike, and so fall in the same part.
        """
        count = min(self._size // _BYTES_TO_COMPARE + 1, _MOST_PARTS)
        if count == 1:
            return copy_keys(self.texts(ids))
        parts, homes, done = [StoredTexts() for _ in range(count)], np.empty(len(ids), np.uint8), 0
        for block in self.blocks(ids):
            own = homes[done : done + len(block)]
            own[:] = [crc32(opening) % count for opening in openings(block)]
            for home in np.unique(own).tolist():
                rows = np.flatnonzero(own == home)
                parts[home].add(done + rows, [block[row] for row in rows.tolist()])
            done += len(block)
        keys = np.empty(len(ids), np.int64)
        for home, part in enumerate(parts):
            rows = np.flatnonzero(homes == home)
            keys[rows] = copy_keys(part.texts(rows))
        return keys
