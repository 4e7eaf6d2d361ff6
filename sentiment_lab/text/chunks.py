"""Cutting texts at whitespace in Arrow, so that Python only ever sees the distinct chunks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentiment_lab.arrow import from_texts
from sentiment_lab.text.threads import side_by_side
from sentiment_lab.text.tokens import Tokens

_TEXTS_AT_ONCE = 4096


def cut_at_whitespace(texts: Sequence[str]) -> Tokens:
    """As `str.split`, but that whitespace at either end of a text leaves an empty chunk."""
    starts = range(0, max(len(texts), 1), _TEXTS_AT_ONCE)
    blocks = (texts[start : start + _TEXTS_AT_ONCE] for start in starts)
    chunks, lengths = zip(*side_by_side(_cut, blocks), strict=True)
    unified = pa.chunked_array(chunks).combine_chunks()
    bounds = np.concatenate([[0], *lengths]).cumsum()
    return Tokens(
        unified.dictionary.to_pylist(), np.from_dlpack(unified.indices).view(np.int32), bounds
    )


def _cut(texts: Sequence[str]) -> tuple[Any, Any]:
    cut = pc.utf8_split_whitespace(from_texts(texts))
    return cut.values.dictionary_encode(), np.diff(np.from_dlpack(cut.offsets))
