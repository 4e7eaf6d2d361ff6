"""Vectors kept by text, so that a grown file or another split encodes only its new texts."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.cache import Recent, cache_folder, digest, digest_arrays, is_on_disk, store
from sentiment_lab.terminal import progress

Vectors = NDArray[np.float32]

_TEXTS_IN_A_FILE = 2_048  # an interrupted run loses no more than these
_TEXTS_IN_MEMORY = 50_000

_recent = Recent[dict[int, NDArray[np.float16]]]()


def cached_vectors(
    key: Any, texts: Sequence[str], encode: Callable[[list[str]], Vectors]
) -> Vectors:
    """A row for each of some texts. `key` holds all else that the vectors depend on."""
    known, folder = _recent.get(digest(key), dict), cache_folder() / "encoded" / digest(key)
    hashes = list(map(_hash, texts))
    missing = {own: text for own, text in zip(hashes, texts, strict=True) if own not in known}
    for path in folder.glob("[!.]*.npz") if missing and is_on_disk() else ():
        with suppress(Exception), np.load(path) as entry:  # a damaged file is encoded anew
            held = entry["hashes"].tolist()
            if rows := [row for row, own in enumerate(held) if own in missing]:
                known.update(zip(map(held.__getitem__, rows), entry["vectors"][rows], strict=True))
    # By length, so that each file's batches need little padding.
    waiting = sorted(missing.keys() - known.keys(), key=lambda own: (len(missing[own]), own))
    with progress(total=len(waiting), desc="Encoding", unit=" texts") as bar:
        for start in range(0, len(waiting), _TEXTS_IN_A_FILE):
            some = np.array(waiting[start : start + _TEXTS_IN_A_FILE])
            vectors = encode([missing[own] for own in some.tolist()]).astype(np.float16)
            known.update(zip(some.tolist(), vectors, strict=True))
            if is_on_disk():
                store(folder / f"{digest_arrays(some)}.npz", {"hashes": some, "vectors": vectors})
            bar.update(len(some))
    found = np.array([known[own] for own in hashes], np.float32)
    if is_on_disk() and len(known) > _TEXTS_IN_MEMORY:  # the files still have them
        known.clear()
    return found


def _hash(text: str) -> int:
    found = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(found, signed=True)
