"""Results that are slow to compute, kept under a hash of all that they depend on."""

import hashlib
import json
import os
import zipfile
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import platformdirs
from numpy.typing import NDArray

from sentiment_lab.files import atomic
from sentiment_lab.terminal import say

Arrays = dict[str, NDArray[Any]]
Value = TypeVar("Value")

# Raise this when a change to the code changes what an entry holds.
_VERSION = 1
_on_disk = ContextVar("on_disk", default=True)


def cache_folder() -> Path:
    """Where entries are kept: SENTIMENT_LAB_CACHE, or else in the user's cache folder."""
    chosen = os.environ.get("SENTIMENT_LAB_CACHE")
    return (
        Path(chosen).expanduser()
        if chosen
        else platformdirs.user_cache_path("sentiment_lab") / "cache"
    )


def digest(value: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def digest_texts(texts: Sequence[str]) -> str:
    """A short hash of texts, in their order."""
    state = hashlib.sha256()
    for start in range(0, len(texts), 1024):
        block = texts[start : start + 1024]
        state.update(np.fromiter(map(len, block), "<i8").tobytes())
        state.update("".join(block).encode(errors="surrogatepass"))
    return state.hexdigest()[:20]


def digest_arrays(*arrays: NDArray[Any]) -> str:
    """A short hash of the arrays' bytes."""
    return digest([hashlib.sha256(np.ascontiguousarray(each).data).hexdigest() for each in arrays])


def digest_file(path: Path) -> str:
    """A short hash of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


@contextmanager
def in_memory() -> Iterator[None]:
    """Within this, `cached` neither reads nor writes a file."""
    token = _on_disk.set(False)
    try:
        yield
    finally:
        _on_disk.reset(token)


def is_on_disk() -> bool:
    """False within `in_memory`."""
    return _on_disk.get()


def cached(kind: str, key: Any, build: Callable[[], Arrays]) -> Arrays:
    """Return the arrays stored under `key`, building them if they are missing or damaged.

    A cache that is read-only or full still gives what it holds, and keeps nothing new.
    """
    if not is_on_disk():
        return build()
    from filelock import FileLock

    entry = cache_folder() / kind / f"{digest([_VERSION, key])}.npz"
    with ExitStack() as held:
        # The lock makes a second process wait for the first one's result instead of repeating it.
        with suppress(OSError):
            entry.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(entry.with_suffix(".lock")))
        # Reading checks each member's CRC. Damage can surface as almost any error.
        with suppress(Exception), zipfile.ZipFile(entry) as archive:
            return {
                Path(name).stem: np.lib.format.read_array(archive.open(name))
                for name in archive.namelist()
            }
        arrays = build()
        store(entry, arrays)
        return arrays


def store(entry: Path, arrays: Arrays) -> None:
    """Write a file of the cache, or go on without it."""
    try:
        with atomic(entry) as draft:
            np.savez(draft, **arrays)  # type: ignore[arg-type]
    except OSError as error:
        _say_unwritable(cache_folder(), error.strerror)


@cache  # so that it is said once
def _say_unwritable(folder: Path, cause: str) -> None:
    say(f"Going on without writing to the cache {folder}: {cause}. SENTIMENT_LAB_CACHE moves it.")


class Recent(Generic[Value]):
    """The last few results, kept in memory for the next job of a sweep."""

    def __init__(self, size: int = 1) -> None:
        self.size = size
        self.values: dict[Hashable, Value] = {}

    def get(self, key: Hashable, build: Callable[[], Value]) -> Value:
        """The value kept under `key`. A new one is built, and replaces the oldest."""
        if key not in self.values:
            if len(self.values) == self.size:  # first, so that the two are never in memory together
                del self.values[next(iter(self.values))]
            self.values[key] = build()
        return self.values[key]


def pack_words(words: Sequence[str]) -> NDArray[np.uint8]:
    """Strings without newlines as one array, for formats that hold only arrays."""
    return np.frombuffer("\n".join([*words, ""]).encode(errors="surrogatepass"), np.uint8)


def unpack_words(packed: NDArray[np.uint8]) -> list[str]:
    """The strings that `pack_words` was given."""
    return packed.tobytes().decode(errors="surrogatepass").split("\n")[:-1]
