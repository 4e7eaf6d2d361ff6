"""A hash table of integers that looks up a whole array at once."""

import numpy as np
from numpy.typing import NDArray

ABSENT = -1

_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)  # odd, so no two keys get the same hash


class KeyIndex:
    """Finds integers among fixed keys.

    The keys' hashes lie in sorted order, and their top bits say where to start looking.
    """

    def __init__(self, keys: NDArray[np.int64]) -> None:
        hashes = keys.view(np.uint64) * _SCRAMBLE
        order = hashes.argsort()
        self.hashes = np.append(hashes[order], ~np.uint64(0))  # ends every search
        self.positions = np.append(order, ABSENT).astype(np.int32)
        bits = len(keys).bit_length() + 1
        self.shift = np.uint64(64 - bits)
        sizes = np.bincount(self._buckets(self.hashes[:-1]), minlength=1 << bits)
        self.starts = (sizes.cumsum() - sizes).astype(np.int32)

    def find(self, keys: NDArray[np.int64]) -> NDArray[np.int32]:
        """Each key's position among the table's keys, or `ABSENT`."""
        hashes = keys.view(np.uint64) * _SCRAMBLE
        slots = self.starts.take(self._buckets(hashes))
        seen = self.hashes.take(slots)
        behind = np.flatnonzero(seen < hashes)
        while len(behind):
            slots[behind] += 1
            seen[behind] = self.hashes.take(slots[behind])
            behind = behind[seen[behind] < hashes[behind]]
        return self.positions.take(np.where(seen == hashes, slots, -1))

    def _buckets(self, hashes: NDArray[np.uint64]) -> NDArray[np.int64]:
        return (hashes >> self.shift).view(np.int64)
