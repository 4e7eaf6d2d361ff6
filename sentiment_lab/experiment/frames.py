"""A DataFrame as a run's data. It is saved beside the runs, so that each can be repeated."""

import hashlib
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from sentiment_lab.cache import digest
from sentiment_lab.config.overrides import Override, parse
from sentiment_lab.data.readers.cells import as_text
from sentiment_lab.errors import UserError
from sentiment_lab.files import atomic

DATA_FOLDER = ".data"  # within output_dir

_SPLITS = ("train", "val", "test")


def with_data(words: Sequence[str], data: Any) -> list[str]:
    """The overrides, and one more that names the saved copy of a frame, or of a dict of splits."""
    keys = {word.lstrip("+").partition("=")[0]: word for word in words}
    if clash := next((keys[key] for key in ("dataset", "dataset.path") if key in keys), None):
        raise UserError(f"Both data= and {clash} name the data. Leave one of them out.")
    frames = data if isinstance(data, Mapping) else {"train": data}
    if not all(isinstance(frame, pd.DataFrame) for frame in frames.values()) or not (
        {"train"} <= frames.keys() <= set(_SPLITS)
    ):
        raise UserError(
            'data= takes a pandas DataFrame, or a dict of them under "train" and, if you have '
            'them, "val" and "test".'
        )
    contents = {split: _as_parquet(frame) for split, frame in frames.items()}
    named = digest({split: hashlib.sha256(each).hexdigest() for split, each in contents.items()})
    folder = _output_dir(keys.get("output_dir")) / DATA_FOLDER / named / "dataframe"
    files = {split: folder / f"{split}.parquet" for split in frames}
    if len(frames) == 1:
        folder = files["train"] = folder.with_suffix(".parquet")
    for split, path in files.items():
        if not path.exists():
            with atomic(path) as draft:
                draft.write_bytes(contents[split])
    return [*words, str(Override("dataset.path", str(folder)))]


def _output_dir(word: str | None) -> Path:
    """As far as it is known before the config is composed."""
    typed = parse([word], False, lambda _: [])["output_dir"][0].value if word else "outputs"
    known = takewhile(lambda part: "${" not in part, Path(str(typed)).expanduser().parts)
    return Path(*known).absolute()


def _as_parquet(frame: pd.DataFrame) -> pa.Buffer:
    columns = [_column(frame.iloc[:, position]) for position in range(frame.shape[1])]
    sink = pa.BufferOutputStream()
    table = pa.Table.from_arrays(columns, list(map(as_text, frame.columns)))
    # Plain, so that no frame, however repetitive, passes the limit on unpacking.
    pq.write_table(table, sink, compression="none", use_dictionary=False)
    return sink.getvalue()


def _column(cells: pd.Series) -> pa.Array:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.astype(object)
    try:
        return pa.array(cells, from_pandas=True)
    except (pa.ArrowException, UnicodeError, OverflowError):  # such as numbers among texts
        return pa.array(map(_as_cell, cells.where(cells.notna(), None)), pa.string())


def _as_cell(value: Any) -> str:
    """As text. Several labels, in whatever container, are spelled as a list."""
    if isinstance(value, set | frozenset | tuple | np.ndarray):
        return as_text(sorted(map(as_text, value)))
    return as_text(value)
