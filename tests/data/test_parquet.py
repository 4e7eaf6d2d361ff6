"""Parquet as pandas, Spark and databases write it."""

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from data.samples import ROWS, load, rows_of

from sentiment_lab.errors import UserError

FRAME = pd.DataFrame(ROWS, columns=["text", "verdict"])


@pytest.fixture
def saved(tmp_path):
    def save(**columns):
        pq.write_table(pa.table(FRAME.to_dict("list") | columns), tmp_path / "a.parquet")
        return tmp_path / "a.parquet"

    return save


@pytest.mark.parametrize("name", ["a.parq", "a.parquet.gzip", "a.parquet.snappy"])
def test_other_suffixes(tmp_path, name):
    FRAME.to_parquet(tmp_path / name, compression="gzip")
    assert rows_of(load(tmp_path / name)) == ROWS


@pytest.mark.parametrize("by", [["verdict"], ["place"], ["place", "verdict"]])
def test_a_partitioned_table_has_its_folders_as_columns(tmp_path, by):
    places = ["New York", "a/b", None, "New York"] * 10
    FRAME.assign(place=places).to_parquet(tmp_path / "table", partition_cols=by)
    pq.write_metadata(pa.schema([]), tmp_path / "table" / "_common_metadata")
    corpus = load(tmp_path / "table", label_column="verdict", slice_columns="place")
    rows = corpus.labelled()
    assert sorted(rows_of(corpus)) == sorted(ROWS)
    assert dict(zip(rows.texts, rows.columns["place"], strict=True)) == {
        text: place or "" for (text, _), place in zip(ROWS, places, strict=True)
    }


def test_a_partition_is_no_class(tmp_path):
    FRAME.assign(day=range(40)).to_parquet(tmp_path / "table", partition_cols=["day"])
    assert sorted(rows_of(load(tmp_path / "table"))) == sorted(ROWS)


@pytest.mark.parametrize(("kind", "far"), [(pa.date32(), -(10**6)), (pa.timestamp("us"), 2**62)])
def test_a_date_beyond_pythons_years(saved, kind, far):
    assert rows_of(load(saved(until=pa.array([far] * 40, kind)))) == ROWS


def test_labels_as_lists_of_bytes(saved):
    assert rows_of(load(saved(verdict=[[label.encode()] for _, label in ROWS]))) == ROWS


@pytest.mark.parametrize("vectors", [[[1, 0], [0, 1]], [[1.0, 0.0, 1.0], [0.0, 1.0, 0.0]]])
def test_a_vector_of_flags_is_no_list_of_labels(saved, vectors):
    path = saved(verdict=vectors * 20)
    with pytest.raises(UserError, match=r"label_column=\[verdict.0,verdict.1"):
        load(path, label_column="verdict")
    places = [f"verdict.{at}" for at in range(len(vectors[0]))]
    corpus = load(path, label_column=places, multilabel=True)
    assert corpus.labelled().targets.tolist() == vectors * 20


def test_damage_is_named(saved):
    path = saved(text=pa.array([b"caf\xe9"] * 40).view(pa.string()))
    with pytest.raises(UserError, match=r"a.parquet cannot be read as Parquet.*UTF8"):
        load(path)
    whole = saved().read_bytes()
    path.write_bytes(whole[:4] + b"\xff" * 100 + whole[104:])
    with pytest.raises(UserError, match=r"a.parquet cannot be read as Parquet"):
        load(path)
