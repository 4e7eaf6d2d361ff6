"""Results that are slow to compute, kept under a hash of all that they depend on."""

import hashlib
import json
import os
import zipfile
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import platformdirs
from numpy.typing import NDArray

from sentiment_lab.files import atomic

Arrays = dict[str, NDArray[Any]]
Value = TypeVar("Value")

# Raise this when a change to the code changes what an entry holds.
_VERSION = 1
_on_disk = ContextVar("on_disk", default=True)


def cache_folder() -> Path:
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
    state = hashlib.sha256()
    for start in range(0, len(texts), 1024):
        block = texts[start : start + 1024]
        state.update(np.fromiter(map(len, block), "<i8").tobytes())
        state.update("".join(block).encode(errors="surrogatepass"))
    return state.hexdigest()[:20]


def digest_arrays(*arrays: NDArray[Any]) -> str:
    return digest([hashlib.sha256(np.ascontiguousarray(each).data).hexdigest() for each in arrays])


def digest_file(path: Path) -> str:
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


def cached(kind: str, key: Any, build: Callable[[], Arrays]) -> Arrays:
    """Return the arrays stored under `key`, building them if they are missing or damaged."""
    if not _on_disk.get():
        return build()
    from filelock import FileLock

    entry = cache_folder() / kind / f"{digest([_VERSION, key])}.npz"
    entry.parent.mkdir(parents=True, exist_ok=True)
    # The lock makes a second process wait for the first one's result instead of repeating it.
    with FileLock(entry.with_suffix(".lock")):
        try:
            with zipfile.ZipFile(entry) as archive:  # reading checks each member's CRC
                return {
                    Path(name).stem: np.lib.format.read_array(archive.open(name))
                    for name in archive.namelist()
                }
        except Exception:  # damage can surface as almost any error
            arrays = build()
        with atomic(entry) as draft:
            np.savez(draft, allow_pickle=False, **arrays)
        return arrays


class Recent(Generic[Value]):
    """The last few results, kept in memory for the next job of a sweep."""

    def __init__(self, size: int = 1) -> None:
        self.size = size
        self.values: dict[Hashable, Value] = {}

    def get(self, key: Hashable, build: Callable[[], Value]) -> Value:
        if key not in self.values:
            if len(self.values) == self.size:  # first, so that the two are never in memory together
                del self.values[next(iter(self.values))]
            self.values[key] = build()
        return self.values[key]


def pack_words(words: Sequence[str]) -> NDArray[np.uint8]:
    """Strings without newlines as one array, for formats that hold only arrays."""
    return np.frombuffer("\n".join([*words, ""]).encode(errors="surrogatepass"), np.uint8)


def unpack_words(packed: NDArray[np.uint8]) -> list[str]:
    return packed.tobytes().decode(errors="surrogatepass").split("\n")[:-1]
