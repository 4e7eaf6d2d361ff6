"""Keeping freed memory for the next training step."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4  # mallopt(3)

# In the environment, so that a launcher's workers inherit it.
_ALLOWED = "SENTIMENT_LAB_TUNE_MALLOC"


def allow_tuning() -> None:
    """Say that this process is ours. Once tuned, glibc's allocator cannot be wholly put back."""
    os.environ.setdefault(_ALLOWED, "1")


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Within this, glibc keeps large freed blocks, which each step would otherwise fault in again.

    It does nothing unless `allow_tuning` was called.
    """
    if (libc := _tunable()) is None:
        yield
        return
    libc.mallopt(_MMAP_MAX, 0)
    libc.mallopt(_TRIM_THRESHOLD, 1 << 30)
    try:
        yield
    finally:
        # The values that glibc settles on by itself in a process that has held large arrays.
        libc.mallopt(_MMAP_MAX, 65536)
        libc.mallopt(_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_TRIM_THRESHOLD, 64 << 20)
        libc.malloc_trim(0)


def release_memory() -> None:
    """Hand back what `reusing_memory` has kept. Now and then, it stops the heap creeping."""
    if libc := _tunable():
        libc.malloc_trim(0)


def _tunable() -> ctypes.CDLL | None:
    allowed = os.environ.get(_ALLOWED) == "1" and platform.libc_ver()[0] == "glibc"
    return ctypes.CDLL(None) if allowed else None
