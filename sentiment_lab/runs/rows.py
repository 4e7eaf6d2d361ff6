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
_SLICE = "slice:"  # before the name of a user's column, which may be "id" or "split"

Hashes = NDArray[np.int64]


def write_splits(run: Path, corpus: Corpus) -> None:
    """Each row's id with its split or, if the run cross-validates, with its fold.

    Held-out rows also keep their cells of `dataset.slice_columns`.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    from sentiment_lab.arrow import from_codes, from_numbers

    splits = {"train": corpus.train, "val": corpus.val, "test": corpus.test}
    numbers = np.arange(3, dtype=np.int8).repeat(list(map(len, splits.values())))
    columns: dict[str, Any] = {
        "id": from_numbers(np.concatenate([split.ids for split in splits.values()])),
        "split": from_codes(numbers, list(splits)),
    }
    if corpus.folds is not None:
        columns["fold"] = from_numbers(corpus.folds)
    folds = np.full(len(corpus.train), -1) if corpus.folds is None else corpus.folds
    only_trains = np.concatenate([folds < 0, np.zeros(len(corpus.val) + len(corpus.test), bool)])
    for name in corpus.slice_columns:
        cells = [cell for split in splits.values() for cell in split.columns[name]]
        columns[_SLICE + name] = pa.array(cells, pa.string(), mask=only_trains)
    with atomic(run / SPLITS_FILE) as draft:
        pq.write_table(pa.table(columns), draft)


def read_slices(run: Path, ids: NDArray[np.int64]) -> dict[str, list[str]]:
    """For each of a run's `dataset.slice_columns`, the value of each of these held-out rows."""
    import pyarrow.parquet as pq

    from sentiment_lab.arrow import to_numbers

    if not (run / SPLITS_FILE).is_file():  # format 1 has none
        return {}
    with pq.ParquetFile(run / SPLITS_FILE) as file:
        if not (names := [name for name in file.schema_arrow.names if name.startswith(_SLICE)]):
            return {}
        table = file.read()
    known = to_numbers(table["id"])
    order = np.argsort(known)
    rows = order[np.searchsorted(known, ids, sorter=order)].tolist()
    cells = {name.removeprefix(_SLICE): table[name].to_pylist() for name in names}
    return {name: [column[row] for row in rows] for name, column in cells.items()}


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

    try:
        dataset = Dataset(**record.dataset_settings)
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
