"""The stream of batches, as labelling a file needs it."""

import datetime
import itertools
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from data.samples import ROWS, as_csv, write

from sentiment_lab.data.readers import decoding
from sentiment_lab.data.readers.columns import Columns
from sentiment_lab.data.readers.options import Options
from sentiment_lab.data.readers.tables import read_table
from sentiment_lab.errors import UserError

TEXTS = ["Good, and cheap", "", 'So "clean", they say', "Loud, dark and cold"]


def texts_of(path):
    batches = list(read_table(path))
    names = Columns(batches[:1], path.name, Options()).text()
    return [text for batch in batches for text in batch.texts(names)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\n".join(TEXTS)),
        ("a.csv", as_csv([[text] for text in TEXTS], ["Review Text"])),
        ("a.csv", "text\n" + "\n".join(TEXTS)),
        ("a.csv", as_csv([[text] for text in TEXTS], None)),
        ("a.csv", as_csv(list(enumerate(TEXTS)), ("id", "answer"))),
        ("a.json", json.dumps(TEXTS)),
        ("a.jsonl", "\n".join(json.dumps({"id": "x1", "body": text}) for text in TEXTS)),
    ],
)
def test_unlabelled_texts_keep_their_order_and_blanks(tmp_path, name, content):
    assert texts_of(write(tmp_path / name, content)) == TEXTS


def test_a_folder_of_unlabelled_texts(tmp_path):
    for number in range(120):
        write(tmp_path / f"{number:03}.txt", f"One review,\nnumber {number}")
    assert texts_of(tmp_path) == [f"One review,\nnumber {number}" for number in range(120)]


def test_other_columns_keep_their_values(tmp_path):
    (batch,) = read_table(write(tmp_path / "a.csv", "id,text,text\n007, a ,b\n"))
    assert {name: batch.values(name) for name in batch.columns} == {
        "id": ["007"],
        "text": [" a "],
        "text_3": ["b"],
    }
    day = datetime.date(2024, 2, 29)
    pq.write_table(pa.table({"day": [day], "text": ["fine"]}), tmp_path / "a.parquet")
    assert next(read_table(tmp_path / "a.parquet")).values("day") == [day]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_batches_come_before_the_rest_is_read(tmp_path, monkeypatch, name):
    monkeypatch.setattr(decoding, "BLOCK", 256)
    content = as_csv() if name == "a.csv" else "".join(json.dumps(row) + "\n" for row in ROWS)
    batches = read_table(write(tmp_path / name, content.encode() + b"\xff\n"))
    assert all(0 < len(batch) < 10 for batch in itertools.islice(batches, 3))
    with pytest.raises(UserError, match="Line 4"):
        list(batches)


def test_messages_spell_settings_as_the_command_does(tmp_path):
    path = write(tmp_path / "a.csv", as_csv([(text, text) for text, _ in ROWS], ("text", "review")))
    options = Options(prefix="--")
    with pytest.raises(UserError, match="--text-column=text"):
        Columns(list(read_table(path, options)), "a.csv", options).text()


def test_a_folder_of_splits_is_not_one_table(tmp_path):
    for name in ("train.csv", "test.csv"):
        write(tmp_path / name, as_csv())
    with pytest.raises(UserError, match="several splits"):
        next(read_table(tmp_path))
