"""A small file that would fill the memory is refused before it does."""

import gzip
import json
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from data.samples import ROWS, as_csv, load, rows_of, write

from sentiment_lab.data import limits
from sentiment_lab.data.readers import decoding
from sentiment_lab.errors import UserError

LONG = "word " * 2_000
LABELS = np.arange(400) % 2


@pytest.fixture(autouse=True)
def small_limit(monkeypatch):
    monkeypatch.setattr(limits, "MIN_UNPACKED", 2**20)
    monkeypatch.setattr(limits, "MAX_RATIO", 1)


def refused(path):
    with pytest.raises(UserError, match="unpacks to more than 1 MB"):
        load(path)


@pytest.mark.parametrize(
    "shape", ["plain", "short first", "null first", "struct", "list", "prefixes"]
)
def test_parquet_with_a_repeated_value(tmp_path, shape):
    def save(text):
        texts = [f"{text} {n}" if shape == "prefixes" else text for n in range(400)]
        texts[0] = {"short first": "a", "null first": None}.get(shape, texts[0])
        wrapped = {"struct": [{"body": t} for t in texts], "list": [[t] for t in texts]}
        table = pa.table(
            {"text": [f"stay {n}" for n in range(400)], "x": wrapped.get(shape, texts)}
        ).append_column("label", pa.array(LABELS))
        by_prefix = {"use_dictionary": False, "column_encoding": {"x": "DELTA_BYTE_ARRAY"}}
        pq.write_table(table, tmp_path / "a.parquet", **(by_prefix if shape == "prefixes" else {}))
        return tmp_path / "a.parquet"

    refused(save(LONG))
    assert len(rows_of(load(save("short")))) == 400


@pytest.mark.parametrize("fault", ["shared text", "far cell", None])
def test_a_workbook(tmp_path, fault):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([("review", "label"), *ROWS]):
            sheet.write_row(number, 0, row)
        sheet.write_blank(900_000, 9_000, None, book.add_format({"bold": True}))  # takes nothing
        if fault == "shared text":
            sheet.write_column(1, 2, [LONG] * 400)
        elif fault:
            sheet.write(5_000, 30, "stray")
    if fault:
        refused(tmp_path / "a.xlsx")
    else:
        assert rows_of(load(tmp_path / "a.xlsx")) == ROWS


@pytest.mark.parametrize("repeats", [1, 100_000])
def test_an_open_document_with_a_repeated_row(tmp_path, repeats):
    def row(cells, times=1):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        padding = '<table:table-cell table:number-columns-repeated="1000"/>'
        body = "".join(map(cell.format, cells)) + padding
        return f'<table:table-row table:number-rows-repeated="{times}">{body}</table:table-row>'

    rows = [row(("review", "label")), row(ROWS[0], repeats), *map(row, ROWS[1:]), row((), 10**6)]
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="a">{"".join(rows)}</table:table>')
    if repeats > 1:
        refused(tmp_path / "a.ods")
    else:
        assert rows_of(load(tmp_path / "a.ods")) == ROWS


@pytest.mark.parametrize(
    "members",
    [
        {"a.csv": "a,1\n" * 2**19},
        {f"{n}.csv.gz": gzip.compress(b"a,1\n" * 2**17) for n in range(3)},
        {f"pos/{n}.txt": "" for n in range(300)},
    ],
)
def test_a_zip(tmp_path, members):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    refused(tmp_path / "a.zip")


def test_json_keys_that_come_one_by_one(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 500)
    monkeypatch.setattr(limits, "MAX_KEYS", 30)
    lines = (json.dumps({"text": t, "label": c, f"k{n}": 1}) for n, (t, c) in enumerate(ROWS))
    with pytest.raises(UserError, match="more than 30 different keys"):
        load(write(tmp_path / "a.jsonl", "\n".join(lines)))


def test_an_endless_text_in_json_is_refused_before_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 500)
    monkeypatch.setattr(limits, "MAX_ROW", 2_000)
    with pytest.raises(UserError, match="is too long"):
        load(write(tmp_path / "a.json", '[{"text": "' + LONG))


def test_too_many_columns(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COLUMNS", 3)
    with pytest.raises(UserError, match="more than 3 columns"):
        load(write(tmp_path / "a.csv", as_csv([(1, 2, *row) for row in ROWS], "abcd")))
