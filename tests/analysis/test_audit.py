import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from data.samples import ROWS, as_csv, load, write

from sentiment_lab.analysis.audit.findings import audit
from sentiment_lab.analysis.audit.text import details, summary
from sentiment_lab.data.dataset import Dataset


@pytest.fixture
def corpus(tmp_path):
    """Train has a copy, a near copy with another label, and two rows that cannot be used."""
    flawed = [ROWS[0], (ROWS[1][0].upper() + "!", "positive"), ("", "negative"), ("Fine", "")]
    write(tmp_path / "train.csv", as_csv(ROWS[:20] + flawed))
    write(tmp_path / "val.csv", as_csv([*ROWS[20:25], ROWS[2]]))
    write(tmp_path / "test.csv", as_csv([*ROWS[24:30], ROWS[3], (ROWS[4][0] + ".", "positive")]))
    return load(tmp_path)


def tokens_of(texts):
    split = [text.split() for text in texts]
    words, ids = np.unique([word for text in split for word in text], return_inverse=True)
    return SimpleNamespace(words=words.tolist(), ids=ids, lengths=np.array(list(map(len, split))))


def test_every_row_is_accounted_for(corpus):
    found = audit(corpus)
    assert (found["read"], found["rows"]) == (38, {"train": 22, "val": 5, "test": 8})
    assert found["classes"] == {"train": [10, 12], "val": [2, 3], "test": [4, 4]}
    assert found["skipped"] == {
        "no text": {"rows": 1, "places": ["train.csv:24"]},
        "no label": {"rows": 1, "places": ["train.csv:25"]},
    }
    assert found["val_seen"] == {"rows": 1, "places": ["val.csv:7"]}
    assert (found["baseline"]["label"], found["baseline"]["val"]) == ("positive", 0.6)


def test_duplicates_conflicts_and_overlap(corpus):
    found = audit(corpus)
    assert [found["duplicates"][kind]["rows"] for kind in ("exact", "near")] == [3, 2]
    assert found["conflicts"] == {"texts": 1, "rows": 2, "pairs": [["train.csv:3", "train.csv:23"]]}
    assert found["overlap"] == {
        "test_in_train": {"exact": 1, "rows": 2, "places": ["test.csv:8", "test.csv:9"]},
        "test_in_val": {"exact": 1, "rows": 1, "places": ["test.csv:2"]},
    }


def test_lengths_cuts_and_unknown_words(corpus):
    tokens = {"train": tokens_of(["a b", "a b c d e f"]), "val": tokens_of(["a z", "z b", "c"])}
    found = audit(corpus, tokens, max_length=4)
    cut = found["tokens"]
    assert (cut["min"], cut["max"], cut["texts_cut"], cut["tokens_cut"]) == (2, 6, 0.5, 0.25)
    assert cut["unknown_rate"] == 0.4
    assert "max_length=4 cuts 50.0% of the texts and 25.0% of the tokens" in details(found)
    assert json.loads(json.dumps(found, allow_nan=False)) == found


def test_the_short_form(corpus):
    assert summary(audit(corpus)).split("\n")[1:] == [
        "Columns   text = review, label = label",
        "Classes   negative (10), positive (12)",
        "Baseline  always answering positive scores 60.0% on validation",
        "Skipped   1 row, no text: train.csv:24",
        "          1 row, no label: train.csv:25",
        "          the rows with no label are kept as unlabelled texts",
        "Repeats   5 rows (14%) with a copy or near-copy of another's text",
        "Leak      1 test row also in train, and 1 more as a near-copy (25.0%)",
        "          1 test row also in validation (12.5%)",
        "          1 validation row also in train, so left out",
    ]


def test_it_stays_small_narrow_and_harmless(tmp_path):
    rows = [(f"text {n}" * (n % 2), f"\x1b[31mclass {n % 60}") for n in range(6_000)]
    found = audit(load(write(tmp_path / "a.csv", as_csv(rows))))
    assert found["skipped"]["no text"]["rows"] == 3_000
    assert len(json.dumps(found)) < 6_000
    assert len(summary(found).split("\n")) < 10
    for text in (summary(found), details(found)):
        assert "\x1b" not in text
        assert max(map(len, text.split("\n"))) <= 80


def test_near_copies_are_counted(tmp_path):
    original = "The breakfast was cold and nobody came to help us"
    copies = [original, f"RT @guest: {original} http://t.co/x1", f"@hotel {original}"]
    found = audit(load(write(tmp_path / "a.csv", as_csv(ROWS + [(t, "negative") for t in copies]))))
    assert found["duplicates"]["near"]["rows"] == 2
    assert "2 rows with a near-copy of another" in details(found)


def test_a_cross_validated_corpus(tmp_path):
    path = write(
        tmp_path / "a.csv", as_csv([*ROWS, *[(f"fine {n}", "positive") for n in range(10)]])
    )
    corpus = Dataset(path=str(path), cross_validate=True).load()
    found = audit(corpus, {"train": tokens_of(corpus.train.texts), "val": tokens_of([])})
    assert "a.csv: 50 rows, cross-validated in 5 folds" in summary(found)
    for text in (summary(found), details(found)):
        assert "always answering positive scores 60.0% on all rows" in text
        assert "validation" not in text


def test_an_audit_of_format_1_is_shown():
    record = Path(__file__).parents[1] / "formats" / "1" / "bow" / "run.json"
    stored = json.loads(record.read_text())["audit"]
    stored["columns"]["text"] = "title + body"
    assert "84 train, 11 val, 10 test" in summary(stored)
    assert "text = title + body, label = label" in details(stored)


@pytest.mark.parametrize(("copies", "said"), [(2, False), (3, True)])
def test_the_summary_tells_of_many_repeats(tmp_path, copies, said):
    corpus = load(write(tmp_path / "reviews.csv", as_csv(ROWS + ROWS[:copies])))
    assert ("Repeats" in summary(audit(corpus))) == said
