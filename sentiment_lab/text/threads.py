"""NumPy and Arrow work without Python's lock, so blocks of texts can run side by side."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Block = TypeVar("Block")
Result = TypeVar("Result")


def cores() -> int:
    """How many threads to use. OMP_NUM_THREADS caps them, as it does torch's."""
    cap = os.environ.get("OMP_NUM_THREADS", "")
    return int(cap) if cap.isdecimal() and int(cap) else min(os.cpu_count() or 1, 8)


def side_by_side(work: Callable[[Block], Result], blocks: Iterable[Block]) -> list[Result]:
    """As `map`, on threads."""
    blocks = list(blocks)
    if len(blocks) < 2 or cores() < 2:
        return list(map(work, blocks))
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(work, blocks))
