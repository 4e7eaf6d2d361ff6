"""A filled-in sheet of `suggest` beside the earlier files."""

import numpy as np
import pytest
from data.samples import ROWS, as_csv, load, rows_of, write

from sentiment_lab.analysis.audit.findings import audit
from sentiment_lab.analysis.audit.text import summary
from sentiment_lab.data.picked import is_picked, unpicked
from sentiment_lab.errors import UserError

HEADER = ["review", "label", "suggested_as"]


def reviews(start, stop):
    return [(f"review {n}", ["negative", "positive"][n % 2]) for n in range(start, stop)]


def with_sheet(folder, first, picked, random=0, **settings):
    """The first file's row 0 has a near-copy among the picked rows."""
    rows = [("REVIEW 0!", "negative", "Picked ")]
    rows += [(text, "positive", "picked") for text, _ in reviews(1000, 1000 + picked - 1)]
    rows += [(*row, "random") for row in reviews(5000, 5000 + random)]
    paths = [
        write(folder / "first.csv", as_csv(reviews(0, first))),
        write(folder / "sheet.csv", as_csv([*rows, ("left blank", "", "picked")], HEADER)),
    ]
    return load(paths, **{"cross_validate": None, **settings})


def test_picked_rows_and_their_copies_are_in_no_fold(tmp_path):
    corpus = with_sheet(tmp_path, first=40, picked=400, random=10)
    assert np.flatnonzero(corpus.folds < 0).tolist() == [0, *range(40, 440)]
    assert np.bincount(unpicked(corpus.train).targets).tolist() == [25, 25]
    assert corpus.unlabelled() == ["left blank"]
    assert "400 rows by suggest" in summary(audit(corpus))
    assert "scores 50.0%" in summary(audit(corpus))


@pytest.mark.parametrize("settings", [{}, {"split_seed": 1}, {"folds": 3, "fold": 2}])
def test_picked_rows_and_their_copies_stay_in_train(tmp_path, settings):
    corpus = with_sheet(tmp_path, first=301, picked=900, random=100, **settings)
    assert corpus.folds is None
    assert is_picked(corpus.train).sum() == 900
    assert "review 0" in corpus.train.texts
    assert len(corpus.val) == 40
    assert corpus.val.ids.max() > 1200  # random rows are scored like any other


def test_a_split_column_cannot_hold_out_a_picked_row(read):
    marks = [("train", "random")] * 30 + [("test", "random")] * 6 + [("test", "picked")] * 4
    rows = [(*row, *mark) for row, mark in zip(reviews(0, 40), marks, strict=True)]
    corpus = read(as_csv(rows, ["review", "label", "split", "suggested_as"]))
    assert corpus.test.ids.tolist() == list(range(30, 36))


@pytest.mark.parametrize("cross_validate", [True, False])
def test_picked_rows_alone_cannot_be_scored(read, cross_validate):
    content = as_csv([(*row, "picked") for row in reviews(0, 40)], HEADER)
    with pytest.raises(UserError, match="Label the sheet's rows that are marked random"):
        read(content, cross_validate=cross_validate)


@pytest.mark.parametrize(
    ("files", "settings"),
    [
        (
            {"first.csv": as_csv([row[::-1] for row in ROWS], None, delimiter="@")},
            {"header": False, "delimiter": "@", "label_column": "1", "text_column": "2"},
        ),
        (
            {"first.csv": as_csv([(*row, "accept") for row in ROWS], ["body", "label", "answer"])},
            {"text_column": "body", "where": {"answer": "accept"}},
        ),
        (
            {"first.txt": "\n".join(text for text, _ in ROWS)},
            {"labels_path": "labels.txt"},
        ),
        ({"positive.txt": "good\nfine\nnice\nneat", "negative.txt": "bad\npoor\nvile\nugly"}, {}),
        (
            {"first.txt": "not labelled"},
            {"label_column": "none", "classes": ["negative", "positive"]},
        ),
    ],
)
def test_a_sheet_needs_no_change_to_the_settings(tmp_path, monkeypatch, files, settings):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "labels.txt", "\n".join(label for _, label in ROWS))
    new = [*reviews(0, 9), ("@hotel thanks", "positive")]
    rows = [
        (n, text.replace("@", "'@"), "", label, "random") for n, (text, label) in enumerate(new)
    ]
    sheet = as_csv(rows, ["id", "text", "answer", "label", "suggested_as"], delimiter=";")
    paths = [write(tmp_path / name, text) for name, text in {**files, "sheet.csv": sheet}.items()]
    assert rows_of(load(paths, **settings))[-10:] == new
