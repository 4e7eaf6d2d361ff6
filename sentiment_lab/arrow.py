"""Into Arrow and out of it. `pa.array` and `to_numpy` would do, but each imports pandas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def from_numbers(values: NDArray[Any]) -> pa.Array:
    """A column of integers or floats."""
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, data])


def from_texts(texts: Sequence[str]) -> pa.Array:
    """A column of `large_string`."""
    encoded = [text.encode() for text in texts]
    offsets = pa.py_buffer(np.cumsum([0, *map(len, encoded)], dtype=np.int64))
    return pa.LargeStringArray.from_buffers(len(texts), offsets, pa.py_buffer(b"".join(encoded)))


def from_codes(codes: NDArray[Any], names: Sequence[str]) -> pa.Array:
    """A dictionary-encoded column, from each row's position among the names."""
    return pa.DictionaryArray.from_arrays(from_numbers(codes), from_texts(names).cast(pa.string()))


def to_numbers(column: pa.ChunkedArray) -> NDArray[Any]:
    """A table's column of integers or floats."""
    return np.from_dlpack(column.combine_chunks())
