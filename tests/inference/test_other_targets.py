"""`predict` and `evaluate` for ratings and for multi-label data."""

import csv
import json

import pyarrow.parquet as pq
import pytest
from reviews import mixed_reviews, rated_reviews, write_csv

import sentiment_lab
from sentiment_lab.data.readers.tables import read_table

BOTH, UNKNOWN = "awful rude dull and great lovely superb", "zzyzx"


@pytest.fixture
def rated(trained, targets):
    return trained("model=nbsvm", *targets["ratings"])


@pytest.fixture
def mixed(trained, targets):
    return trained("model=nbsvm", *targets["labels"])


def test_the_table_shows_the_expected_rating(cli, rated):
    header, line = cli("predict", rated, "great lovely room").out.splitlines()
    (expected,) = sentiment_lab.load(rated).predict("great lovely room")
    assert header.split() == ["label", "probability", "score", "text"]
    assert line.split()[:3:2] == ["5", f"{expected['score']:.2f}"]
    assert line.index("great") == header.index("text")


def test_a_score_of_the_input_is_kept_and_moves_no_other_column(cli, rated, tmp_path):
    (tmp_path / "a.csv").write_text("text,score\ngreat room,3\n")
    (row,) = csv.DictReader(
        cli("predict", rated, "--input", "a.csv", "--format=csv").out.splitlines()
    )
    assert list(row) == ["text", "score", "predicted", "p_1", "p_3", "p_5", "predicted_score"]
    assert row["score"] == "3" and float(row["predicted_score"]) > 3
    assert cli("predict", rated, "a", "--format=csv").out.splitlines()[0].endswith("p_5,score")


def test_the_table_shows_every_label(cli, mixed, trained, targets):
    header, both, unsure = cli("predict", mixed, BOTH, UNKNOWN, "--sure", "0.6").out.splitlines()
    assert both.startswith("negative, positive") and both.count("%") == 2
    assert unsure.split() == ["<", "60.0%", UNKNOWN] and unsure.index("z") == header.index("text")
    strict = trained("model=nbsvm", *targets["labels"], "threshold=0.9")
    assert cli("predict", strict, UNKNOWN).out.splitlines()[1].split() == ["(none)", UNKNOWN]


def test_files_keep_lists_of_labels(cli, mixed, tmp_path):
    for suffix in ("csv", "jsonl", "parquet", "xlsx"):
        cli("predict", mixed, BOTH, UNKNOWN, "--sure=0.6", "--explain", "--output", f"a.{suffix}")
    lines = (tmp_path / "a.jsonl").read_text().splitlines()
    for rows in (list(map(json.loads, lines)), pq.read_table("a.parquet").to_pylist()):
        assert [row["predicted"] for row in rows] == [["negative", "positive"], None]
        assert rows[0]["explained"] in rows[0]["predicted"]
    for name in ("a.csv", "a.xlsx"):
        (batch,) = read_table(tmp_path / name)
        assert batch.strings("predicted") == ['["negative", "positive"]', ""]
    words = ["--input", "a.csv", "--label-column", "predicted", "--multilabel", "--format=json"]
    assert json.loads(cli("evaluate", mixed, *words).out)["micro_recall"] == 1


def test_an_explanation_names_the_label_that_it_is_about(cli, mixed):
    model = sentiment_lab.load(mixed)
    (found,) = model.predict("the great room", explain=True)
    whole, without = model.logits(["the great room", "the room"])[:, model.labels.index("positive")]
    assert found["explained"] == "positive"
    assert found["explanation"][1]["weight"] == pytest.approx(whole - without, abs=1e-4)
    assert "towards  positive: great +" in cli("predict", mixed, "--explain", "the great room").out


def test_the_gate_for_an_error_stops_a_model_with_more(cli, rated, trained, targets, tmp_path):
    rows = rated_reviews(300, seed=4)
    write_csv(tmp_path / "upside.csv", [(text, 6 - stars) for text, stars in rated_reviews(90)])
    upside = sentiment_lab.train("model=naive_bayes dataset.path=upside.csv dataset.ordered=true")
    words = ["--input", write_csv(tmp_path / "new.csv", rows), "--no-worse-than", "0.5"]
    stopped = cli("evaluate", rated, upside, *words, "--by", "label")
    assert stopped.status == 3 and "+2.67 in mae" in stopped.out and "kappa" in stopped.out
    assert "beyond chance: 1, 5." in stopped.out
    assert cli("evaluate", upside, rated, *words, "--metric", "mae").status == 0


def test_several_labels_are_scored_alike_from_a_file_and_from_lists(
    cli, mixed, trained, targets, tmp_path
):
    rows = [*mixed_reviews(200, seed=4), (BOTH, "NEUTRAL")]
    strict = trained("model=nbsvm", *targets["labels"], "threshold=0.9")
    words = ["evaluate", mixed, strict, "--input", write_csv(tmp_path / "new.csv", rows)]
    found, other = json.loads(cli(*words, "--format=json", "--by=label").out)
    model, texts = sentiment_lab.load(mixed), [text for text, _ in rows]
    lists = [labels.split("#") for _, labels in rows]
    assert model.evaluate(texts, lists)["confusion"] == found["confusion"]
    assert [own["rows"] for own in found["per_class"].values()] == [
        sum(label in labels.lower() for _, labels in rows) for label in model.labels
    ]
    assert found["slices"][0]["rows"] and found["automation"][0]["rows"] and "difference" in other
    assert "micro_f1" in cli(*words).out
    none = model.evaluate([BOTH, BOTH, BOTH], [[], None, ("positive",)])
    assert none["confusion"][0] == [[0, 2], [0, 0]]


def test_rows_of_one_label_suit_a_model_of_several_but_not_the_reverse(
    cli, mixed, trained, tmp_path
):
    write_csv(tmp_path / "one.csv", [(BOTH, "positive"), ("rude dirty dull", "negative")])
    found = json.loads(cli("evaluate", mixed, "--input", "one.csv", "--format=json").out)
    assert (found["accuracy"], found["micro_recall"]) == (0.5, 1)
    write_csv(tmp_path / "two.csv", [(BOTH, "positive#negative"), ("rude", "negative")])
    refused = cli("evaluate", trained("model=nbsvm"), "--input=two.csv", "--label-separator=#")
    assert refused.status == 1 and "--no-multilabel" in refused.err
