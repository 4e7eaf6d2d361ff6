import json

import pandas as pd
import pytest
from data.samples import ROWS, load, rows_of, skipped_places, write

from sentiment_lab.data import limits
from sentiment_lab.errors import UserError

FRAME = pd.DataFrame(ROWS, columns=["review", "label"])
RECORDS = FRAME.to_dict("records")
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
SHAPES = {
    **{
        o: FRAME.to_json(orient=o)
        for o in ("records", "columns", "index", "split", "values", "table")
    },
    "lines": LINES,
    "lines from Windows": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "indented": json.dumps(RECORDS, indent=2),
    "wrapped": json.dumps({"count": 40, "tags": ["hotels"], "reviews": RECORDS}),
    "lists": json.dumps(FRAME.to_dict("list")),
}


@pytest.mark.parametrize("name", ["reviews.json", "reviews.jsonl"])
@pytest.mark.parametrize("shape", SHAPES)
def test_json_shapes(read, shape, name):
    assert rows_of(read(SHAPES[shape], name)) == ROWS


def test_json_with_one_list_per_class(read):
    lists = {name: list(rows.review) for name, rows in FRAME.groupby("label")}
    assert sorted(rows_of(read(json.dumps(lists), "reviews.json"))) == sorted(ROWS)


def test_json_values_of_any_type(read):
    odd = [
        {"review": 123, "label": "positive", "extra": {"a": 1}},
        {"review": "half an emoji \ud83d", "label": "negative"},
        {"review": None, "label": "negative"},
        {"review": "fine", "label": float("nan")},
        {"review": "fine"},
    ]
    corpus = read(LINES + "\n".join(map(json.dumps, odd)), "a.jsonl")
    assert rows_of(corpus)[40:] == [("123", "positive"), ("half an emoji \ufffd", "negative")]
    assert skipped_places(corpus) == {
        "no text": ["a.jsonl:43"],
        "no label": ["a.jsonl:44", "a.jsonl:45"],
    }


def test_broken_json_names_its_line(read):
    with pytest.raises(UserError, match=r"Line 41 of .* not valid JSON"):
        read(LINES + '{"review": "cut o', "reviews.jsonl")


def test_parquet_keeps_types_apart_from_text(tmp_path):
    frame = FRAME.assign(
        label=[5.0, 1.0] * 19 + [None, 1.0], review=FRAME.review.astype("category")
    )
    frame.to_parquet(tmp_path / "a.parquet")
    corpus = load(tmp_path / "a.parquet")
    assert corpus.labels == ("1", "5")
    assert skipped_places(corpus) == {"no label": ["a.parquet#39"]}


def save_workbook(path, sheets, **layout):
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False, **layout)
    return path


def test_a_workbook_with_notes_and_an_offset_table(tmp_path):
    data = pd.DataFrame([*ROWS, (123, "positive"), ("", "negative")], columns=["Review ", "label"])
    sheets = {"Notes": pd.DataFrame({"About": ["Exported today"]}), "Data": data}
    corpus = load(save_workbook(tmp_path / "a.xlsx", sheets, startrow=2, startcol=1))
    assert rows_of(corpus) == [*ROWS, ("123", "positive")]
    assert skipped_places(corpus) == {"no text": ["a.xlsx[Data]:45"]}


def test_a_workbook_with_two_sheets_of_data_asks_which(tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", {"May": FRAME, "June": FRAME[:6]})
    with pytest.raises(UserError, match=r"(?s)May, June.*dataset\.sheet"):
        load(path)
    assert rows_of(load(path, sheet="June")) == ROWS[:6]
    with pytest.raises(UserError, match="Did you mean 'June'"):
        load(path, sheet="Jume")


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.csv.gz", "a.zip"])
def test_a_file_that_is_not_what_its_suffix_says(tmp_path, name):
    with pytest.raises(UserError, match=name):
        load(write(tmp_path / name, "review,label\n"))


def test_workbooks_and_parquet_have_the_limit_on_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MIN_UNPACKED", 0)
    monkeypatch.setattr(limits, "MAX_RATIO", 0)
    FRAME.to_parquet(tmp_path / "a.parquet")
    for path in (tmp_path / "a.parquet", save_workbook(tmp_path / "a.xlsx", {"Data": FRAME})):
        with pytest.raises(UserError, match="unpacks to more than"):
            load(path)
