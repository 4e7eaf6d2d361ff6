"""A hash table of integers that looks up a whole array at once."""

import numpy as np
from numpy.typing import NDArray

ABSENT = -1

_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


class KeyIndex:
    """Finds integers among fixed keys, by linear probing in slots of which most are empty."""

    def __init__(self, keys: NDArray[np.int64]) -> None:
        self.keys = np.append(keys, ABSENT)
        self.bits = len(keys).bit_length() + 2
        homes = self._homes(keys)
        order, ranks = homes.argsort(), np.arange(len(keys))
        # In that order, each key takes its own slot, or else the one after the last that was taken.
        slots = np.maximum.accumulate(homes[order] - ranks) + ranks
        self.positions = np.full((1 << self.bits) + len(keys), ABSENT, np.int32)
        self.positions[slots] = order

    def find(self, keys: NDArray[np.int64]) -> NDArray[np.int32]:
        """Each key's position among the table's keys, or `ABSENT`."""
        slots = self._homes(keys)
        found = self.positions.take(slots)
        searching = np.flatnonzero(self._are_others(found, keys))
        while len(searching):
            slots[searching] += 1
            found[searching] = met = self.positions.take(slots[searching])
            searching = searching[self._are_others(met, keys[searching])]
        return found

    def _homes(self, keys: NDArray[np.int64]) -> NDArray[np.int64]:
        """The slot where each key's search starts."""
        return (keys.view(np.uint64) * _SCRAMBLE >> 64 - self.bits).view(np.int64)

    def _are_others(
        self, positions: NDArray[np.int32], keys: NDArray[np.int64]
    ) -> NDArray[np.bool_]:
        return (positions != ABSENT) & (self.keys.take(positions) != keys)
