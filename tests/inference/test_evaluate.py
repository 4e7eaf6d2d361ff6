import json
import shutil

import pytest
from reviews import make_reviews, write_csv

import sentiment_lab

GOOD, BAD = "a great lovely room", "a rude dirty hotel"


@pytest.fixture
def evaluate(cli, trained, tmp_path):
    def confusion_and_messages(rows, *words, run=None):
        path = write_csv(tmp_path / "new.csv", rows)
        run = run or trained("model=nbsvm")
        outcome = cli("evaluate", run, "--input", path, "--format", "json", *words)
        return None if outcome.status else json.loads(outcome.out)["confusion"], outcome.err

    return confusion_and_messages


def test_labels_are_matched_by_name_however_spelled(evaluate):
    rows = [(GOOD, "Positive "), (BAD, "POSITIVE"), ("", "negative"), (BAD, "")]
    confusion, said = evaluate(rows)
    assert confusion == [[0, 0], [1, 1]]
    assert "Skipped 1 (no text): new.csv:4" in said
    assert "Skipped 1 (no label): new.csv:5" in said


def test_unknown_labels_are_named_with_the_option_that_maps_them(evaluate):
    rows = [(GOOD, "pos"), (BAD, "neg"), (BAD, "meh")]
    confusion, said = evaluate(rows)
    assert confusion is None
    assert "does not know: neg, meh, pos" in said
    assert "--label-map=neg:negative,meh:null,pos:positive" in said
    for spelled in (
        "neg:negative,meh:null,pos:positive",
        "{neg: negative, meh: null, pos=positive}",
    ):
        confusion, said = evaluate(rows, "--label-map", spelled)
        assert confusion == [[1, 0], [0, 1]]
        assert "Skipped 1 (dropped label)" in said


@pytest.mark.parametrize(
    ("label_map", "message"),
    [
        ("1:postive", "Did you mean 'positive'?"),
        ("positive", "is not OLD:NEW"),
        ("1:null", "drops every row"),
    ],
)
def test_a_faulty_map(evaluate, label_map, message):
    assert message in evaluate([(GOOD, "1"), (BAD, "1")], "--label-map", label_map)[1]


def test_the_map_of_training_applies_only_where_it_fits(evaluate, tmp_path):
    stars = {"negative": "1", "neutral": "3", "positive": "5"}
    write_csv(tmp_path / "a.csv", [(text, stars[label]) for text, label in make_reviews(90, 3)])
    label_map = "dataset.label_map={1:negative,2:negative,3:null,4:positive,5:positive}"
    run = sentiment_lab.train(["model=nbsvm", "dataset.path=a.csv", label_map])
    assert evaluate([(GOOD, "4"), (BAD, "1.0"), (BAD, "3")], run=run)[0] == [[1, 0], [0, 1]]
    assert "does not know: 1, 2" in evaluate([(GOOD, "2"), (BAD, "1")], run=run)[1]


def test_the_threshold_decides(evaluate, trained):
    run = trained("model=nbsvm", "threshold=0.99")
    assert evaluate([("", "positive"), ("the", "positive")], run=run)[0] == [[0, 0], [1, 0]]


def test_messages_name_options_and_not_settings(evaluate):
    said = evaluate([(GOOD, ""), (BAD, "")])[1]
    assert "--label-column" in said
    assert "dataset." not in said


def test_the_table(cli, trained, reviews_csv):
    shown = cli("evaluate", trained("model=nbsvm"), "--input", reviews_csv).out
    assert shown.splitlines()[2].split()[:2] == ["reviews.csv", "100.00%"]


@pytest.mark.parametrize("model", ["nbsvm", "ensemble"])
def test_rows_that_the_model_trained_on_are_left_out(cli, trained, reviews_csv, tmp_path, model):
    run = trained(f"model={model}")
    retweets = [(f"RT @someone: {text.upper()} http://t.co/x", y) for text, y in make_reviews(400)]
    for path in (reviews_csv, write_csv(tmp_path / "retweets.csv", retweets)):
        words = ["evaluate", run, "--input", path, "--format", "json"]
        fair, every = cli(*words), json.loads(cli(*words, "--all-rows").out)
        found = json.loads(fair.out)
        assert (found["rows"], found["rows_seen"], every["rows"]) == (80, 320, 400)
        assert "Left out 320 of 400" in fair.err
    texts, labels = zip(*retweets, strict=True)
    assert sentiment_lab.load(run).evaluate(texts, labels)["confusion"] == found["confusion"]


def test_a_model_moved_alone_cannot_check(cli, trained, reviews_csv, tmp_path):
    shutil.copytree(trained("model=nbsvm") / "model", tmp_path / "alone")
    answer = cli("evaluate", "alone", "--input", reviews_csv, "--format", "json")
    assert json.loads(answer.out)["rows_seen"] is None
    assert "Cannot check" in answer.err
