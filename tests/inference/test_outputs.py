"""`predict --output`: nothing is lost, and text stays text."""

import csv
import errno
import json
import re
import sys
import zipfile
from datetime import date, datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import sentiment_lab
from sentiment_lab.data.readers import decoding
from sentiment_lab.inference import outputs
from sentiment_lab.inference.model import Model

RISKY = [
    "=1+1",
    "@airline thanks",
    "-dull",
    "+great",
    "{=A1}",
    "<r>&</r>",
    "房间\n很干净",
    "-1.5",
    "",
]
READERS = {
    "csv": lambda path: list(csv.DictReader(path.read_text("utf-8-sig").splitlines(True))),
    "jsonl": lambda path: [json.loads(line) for line in path.read_text("utf-8").splitlines()],
    "parquet": lambda path: pq.read_table(path).to_pylist(),
    "xlsx": lambda path: read_excel(path),
}


def read_excel(path):
    return pd.read_excel(path, engine="calamine", dtype=object, na_filter=False).to_dict("records")


@pytest.fixture
def run(trained):
    return trained("model=nbsvm")


@pytest.fixture
def labelled(cli, run, tmp_path):
    def label(rows, suffix, *words):
        if isinstance(rows, list):
            (tmp_path / "in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        else:
            pq.write_table(rows, tmp_path / "in.parquet")
        source = "in.jsonl" if isinstance(rows, list) else "in.parquet"
        outcome = cli("predict", run, "--input", source, "--output", f"out.{suffix}", *words)
        assert outcome.out == ""
        return outcome.err if outcome.status else READERS[suffix](tmp_path / f"out.{suffix}")

    return label


@pytest.mark.parametrize("suffix", READERS)
def test_columns_are_kept_and_text_stays_text(labelled, run, suffix):
    rows = labelled([{"=id": "007", "text": text, "label": "mine"} for text in RISKY], suffix)
    quote = "'" * (suffix == "csv")
    assert list(rows[0]) == [
        f"{quote}=id",
        "text",
        "label",
        "predicted",
        "p_negative",
        "p_positive",
    ]
    assert [row["text"] for row in rows] == [quote + text for text in RISKY[:4]] + RISKY[4:]
    for row, expected in zip(rows, sentiment_lab.load(run).predict(RISKY), strict=True):
        assert (row[f"{quote}=id"], row["label"]) == ("007", "mine")
        assert row["predicted"] == expected["label"]
        assert float(row["p_positive"]) == pytest.approx(expected["probabilities"]["positive"])


def test_a_csv_comes_back_as_it_was_and_its_marks_are_counted(cli, run, tmp_path):
    texts = [*RISKY, "'tis good", "'@quoted'", "''=twice", "'-1.5", "'"]
    (tmp_path / "in.jsonl").write_text("".join(json.dumps({"text": t}) + "\n" for t in texts))
    said = cli("predict", run, "--input", "in.jsonl", "--output", "out.csv").err
    assert re.search(r"marked .*: 6\. .*\.xlsx, \.jsonl and \.parquet", said)
    again = cli("predict", run, "--input", "out.csv", "--output", "again.jsonl")
    assert [row["text"] for row in READERS["jsonl"](tmp_path / "again.jsonl")] == texts
    assert "marked" not in again.err


def test_excel_finds_utf8_and_no_formula(labelled, tmp_path):
    for suffix in ("csv", "xlsx"):
        labelled([{"text": text} for text in RISKY], suffix)
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbftext,")
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        assert not re.search(rb"<f[ >]", book.read("xl/worksheets/sheet1.xml"))


@pytest.mark.parametrize("suffix", READERS)
def test_keys_and_types_that_come_late_are_kept(labelled, suffix, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 500)
    early = {"text": "a great room", "id": 1, "price": 3, "tags": None}
    late = {"text": "rude \ud83d", "id": 2**70, "price": 2.5, "tags": ["a"], "predicted": "new"}
    *_, before, last = labelled([early] * 50 + [late], suffix)
    assert (str(last["id"]), float(last["price"]), last["predicted"]) == (str(2**70), 2.5, "new")
    assert last["tags"] in (["a"], '["a"]')
    assert not before["predicted"]
    assert (before["predicted_2"], last["predicted_2"]) == ("positive", "negative")


def test_typed_columns(labelled):
    when, day = datetime(2024, 3, 1, 9, 30), date(2024, 3, 1)
    columns = {"text": ["great"], "when": [when], "day": [day], "sum": [float("nan")], "n": [-3]}
    table = pa.table(columns | {"tags": [["a"]], "text": pa.array(["great"]).dictionary_encode()})
    expected = {
        "parquet": {"when": when, "day": day, "n": -3, "tags": ["a"]},
        "xlsx": {"when": when, "day": datetime(2024, 3, 1), "n": -3, "sum": ""},
        "jsonl": {"when": "2024-03-01 09:30:00", "n": -3, "sum": None, "tags": ["a"]},
        "csv": {"day": "2024-03-01", "n": "-3", "sum": ""},
    }
    for suffix, cells in expected.items():
        (row,) = labelled(table, suffix)
        assert {name: row[name] for name in cells} == cells


@pytest.mark.parametrize("suffix", READERS)
def test_explanations(labelled, run, suffix):
    row, blank = labelled([{"text": "  great rude lovely"}, {"text": ""}], suffix, "--explain")
    words = sentiment_lab.load(run).predict(row["text"], explain=True)[0]["explanation"]
    assert not blank["explanation"]
    if suffix in ("jsonl", "parquet"):
        assert row["explanation"] == words
    else:
        assert row["explanation"].endswith(f"; rude {words[1]['weight']:.2f}")


def test_what_excel_cannot_hold_is_refused(labelled, tmp_path, monkeypatch):
    assert "32,767 characters in a cell (see row 1)" in labelled([{"text": "a " * 20_000}], "xlsx")
    monkeypatch.setattr(outputs, "_EXCEL_ROWS", 2)
    assert "at most 2 rows" in labelled([{"text": "great"}] * 3, "xlsx")
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


@pytest.mark.parametrize("suffix", READERS)
def test_an_interruption_leaves_the_earlier_output(labelled, suffix, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (tmp_path / f"out.{suffix}").write_text("earlier")
    monkeypatch.setattr(Model, "predict", interrupt)
    labelled([{"text": "great"}], suffix)
    assert (tmp_path / f"out.{suffix}").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2


def test_a_full_disk_is_a_message(labelled, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(xlsxwriter.Workbook, "_store_workbook", fail)
    assert "No space left on device" in labelled([{"text": "great"}], "xlsx")
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


def test_the_input_is_never_overwritten(cli, run, tmp_path, monkeypatch):
    source = tmp_path / "folder" / "a.csv"
    source.parent.mkdir()
    source.write_text("text\ngreat\n")
    (tmp_path / "link.csv").symlink_to(source)
    with source.open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        for words in (
            ["--input", "folder/a.csv"],
            ["--input", "link.csv"],
            ["--input", "folder"],
            [],
        ):
            assert "overwrite the input" in cli("predict", run, *words, "--output", source).err
    assert source.read_text() == "text\ngreat\n"


def test_an_unknown_or_contradicted_suffix_is_refused(cli, run):
    assert ".csv, .jsonl, .parquet, .xlsx" in cli("predict", run, "a", "--output", "a.doc").err
    assert "contradicts" in cli("predict", run, "a", "--output", "a.csv", "--format", "jsonl").err
