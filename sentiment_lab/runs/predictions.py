"""A run's answer for every validation and test row, and the texts that runs share."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from sentiment_lab.arrow import from_codes, from_numbers, from_texts, to_numbers
from sentiment_lab.data.corpus import Split
from sentiment_lab.files import atomic
from sentiment_lab.scoring.predictions import Predictions

PREDICTIONS_FILE = "predictions.parquet"
# Test answers that are not to be scored yet, of a model that has since learned those rows.
WITHHELD_FILE = "withheld.parquet"
TEXTS_FOLDER = ".texts"


def write_predictions(
    run: Path, labels: tuple[str, ...], splits: dict[str, Predictions], name: str = PREDICTIONS_FILE
) -> None:
    """One row group per split, so that a reader can take one without the other."""

    def named(targets: NDArray[Any]) -> pa.Array:
        if targets.ndim == 1:
            return from_codes(targets.astype(np.int32), labels)
        bounds = np.r_[0, targets.sum(axis=1).cumsum()].astype(np.int32)
        return pa.ListArray.from_arrays(from_numbers(bounds), named(targets.nonzero()[1]))

    tables = [
        pa.table(
            {
                "split": from_codes(np.zeros(len(part.ids), np.int32), [split]),
                "id": from_numbers(part.ids),
                "label": named(part.truth),
                "predicted": named(part.predicted),
                **{
                    f"p_{label}": from_numbers(column.astype(np.float32))
                    for label, column in zip(labels, part.probabilities.T, strict=True)
                },
                "copy_of": from_numbers(part.examples),
                **({} if part.folds is None else {"fold": from_numbers(part.folds)}),
            },
            metadata={"ratings": json.dumps(part.ratings)} if part.ratings else None,
        )
        for split, part in splits.items()
    ]
    with atomic(run / name) as draft, pq.ParquetWriter(draft, tables[0].schema) as file:
        for table in tables:
            file.write_table(table, row_group_size=len(table))


def read_predictions(
    run: Path, labels: tuple[str, ...], name: str = PREDICTIONS_FILE
) -> dict[str, Predictions]:
    """A run's answers, by split."""

    def targets(coded: pa.Array) -> NDArray[Any]:
        if pa.types.is_list(coded.type):
            flags = np.zeros((len(coded), len(labels)), bool)
            rows = np.arange(len(coded)).repeat(np.diff(np.from_dlpack(coded.offsets)))
            flags[rows, targets(coded.values)] = True
            return flags
        known = np.array([labels.index(label) for label in coded.dictionary.to_pylist()], np.int64)
        return known[np.from_dlpack(coded.indices).astype(int)]

    with pq.ParquetFile(run / name) as file:
        tables = [file.read_row_group(group) for group in range(file.num_row_groups)]
        ratings = (file.schema_arrow.metadata or {}).get(b"ratings")
    return {
        table["split"][0].as_py(): Predictions(
            to_numbers(table["id"]),
            targets(table["label"].combine_chunks()),
            targets(table["predicted"].combine_chunks()),
            np.stack([to_numbers(table[f"p_{label}"]) for label in labels], axis=1),
            to_numbers(table["fold"]) if "fold" in table.column_names else None,
            to_numbers(table["copy_of"]) if "copy_of" in table.column_names else None,
            tuple(json.loads(ratings)) if ratings else None,
        )
        for table in tables
    }


def write_texts(output_dir: Path, split: Split) -> None:
    """Keep a split's texts once, for all the runs under `output_dir` that are scored on it."""
    path = output_dir / TEXTS_FOLDER / f"{split.fingerprint}.parquet"
    if not path.exists():
        origins = [split.origin(row) for row in split.ids.tolist()]
        columns = [from_numbers(split.ids), from_texts(origins), from_texts(split.texts)]
        with atomic(path) as draft:
            pq.write_table(pa.table(columns, ["id", "origin", "text"]), draft)


def read_texts(run: Path, fingerprint: str) -> pa.Table | None:
    """`id` (from format 2), `origin` and `text` of a split; None if the run moved without them."""
    for folder in (run, *run.resolve().parents):
        path = folder / TEXTS_FOLDER / f"{fingerprint}.parquet"
        if path.exists():
            return pq.ParquetFile(path).read()
    return None


def copy_texts(run: Path, fingerprint: str, output_dir: Path) -> None:
    """Keep the texts that `run` was scored on under another `output_dir` too, if it has them."""
    path = output_dir / TEXTS_FOLDER / f"{fingerprint}.parquet"
    if not path.exists() and (texts := read_texts(run, fingerprint)) is not None:
        with atomic(path) as draft:
            pq.write_table(texts, draft)
