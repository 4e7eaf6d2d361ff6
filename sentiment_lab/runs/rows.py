"""Which rows were in each of a run's splits, and which texts its model has learned from."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.corpus import Corpus
from sentiment_lab.errors import UserError
from sentiment_lab.files import atomic
from sentiment_lab.runs.record import RECORD_FILE, Record

SPLITS_FILE = "splits.parquet"
SEEN_FILE = "seen.npy"

Hashes = NDArray[np.int64]


def write_splits(run: Path, corpus: Corpus) -> None:
    """Each row's id with its split or, if the run cross-validates, with its fold."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    splits = {"train": corpus.train, "val": corpus.val, "test": corpus.test}
    numbers = np.arange(3, dtype=np.int8).repeat(list(map(len, splits.values())))
    columns: dict[str, Any] = {
        "id": np.concatenate([split.ids for split in splits.values()]),
        "split": pa.DictionaryArray.from_arrays(numbers, list(splits)),
    }
    if corpus.folds is not None:
        columns["fold"] = corpus.folds
    with atomic(run / SPLITS_FILE) as draft:
        pq.write_table(pa.table(columns), draft)


def write_seen(run: Path, hashes: Hashes) -> None:
    """Keep the `text_hashes` of the texts that the run's model has learned from."""
    content = io.BytesIO()  # written by Python, so that a full disk is named as such
    np.save(content, hashes, allow_pickle=False)
    with atomic(run / SEEN_FILE) as draft:
        draft.write_bytes(content.getbuffer())


def read_seen(run: Path) -> Hashes | None:
    """What `write_seen` kept. None if that cannot be known, as for a model that was moved alone."""
    if (run / SEEN_FILE).is_file():
        try:
            return np.load(run / SEEN_FILE, allow_pickle=False)
        except (ValueError, EOFError) as error:
            raise UserError(
                f"{run / SEEN_FILE} is damaged. Restore it from a copy, or repeat the run."
            ) from error
    if (run / RECORD_FILE).is_file() and (record := Record.read(run)).format == 1:
        return _from_its_data(run, record)
    return None


def _from_its_data(run: Path, record: Record) -> Hashes | None:
    """Format 1 kept no hashes. Its data tells, if the held-out rows are still where they were."""
    from sentiment_lab.data.dataset import Dataset
    from sentiment_lab.runs.predictions import read_predictions

    settings = {
        key.removeprefix("dataset."): value
        for key, value in record.settings.items()
        if key.startswith("dataset.")
    }
    try:
        dataset = Dataset(**settings)
        contents, answers = dataset.read(), read_predictions(run, tuple(record.labels))
        train, rows = dataset.split(contents).train, contents.labelled.rows
    except (UserError, OSError):
        return None
    if train.fingerprint == record.fingerprints["train"]:
        return train.hashes
    val = rows.take(np.flatnonzero(np.isin(rows.ids, answers["val"].ids)))
    if val.fingerprint != record.fingerprints["val"]:
        return None
    held_out = np.concatenate([part.ids for part in answers.values()])
    others = ~np.isin(rows.ids, held_out) & (rows.ids < record.audit["read"])  # it may have grown
    return rows.take(np.flatnonzero(others)).hashes
