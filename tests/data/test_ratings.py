import pytest
from data.samples import ROWS, as_csv, load, write

from sentiment_lab.errors import UserError


@pytest.fixture
def labelled(tmp_path):
    def read(column, labels, **settings):
        rows = [(text, labels[n % len(labels)]) for n, (text, _) in enumerate(ROWS)]
        return load(write(tmp_path / "a.csv", as_csv(rows, ("text", column))), **settings)

    return read


@pytest.mark.parametrize(
    ("column", "labels", "settings", "ratings"),
    [
        ("label", ["very bad", "bad", "neutral", "good"], {}, (1, 2, 3, 4)),
        ("label", ["差评", "中评", "好评"], {}, (1, 2, 3)),
        ("Star Rating", ["1", "2", "10"], {}, (1, 2, 10)),
        ("score", ["-1", "0", "0.5"], {}, (-1, 0, 0.5)),
        ("rating", ["1/5", "3/5", "4.5/5"], {}, (1, 3, 4.5)),
        ("label", ["1 star", "2 stars", "5 stars"], {}, (1, 2, 5)),
        ("label", ["0", "1", "4"], {"ordered": True}, (0, 1, 4)),
        (
            "label",
            ["low", "mid", "high"],
            {"ordered": True, "classes": ["low", "mid", "high"]},
            (1, 2, 3),
        ),
        ("label", ["0", "1", "2"], {}, None),
        ("rating_id", ["7", "8", "9"], {}, None),
        ("rating", ["1", "5"], {}, None),
        ("rating", ["1", "2", "3"], {"ordered": False}, None),
        ("label", ["negative", "mixed", "neutral", "positive"], {}, None),
        ("label", ["negative", "spam", "positive"], {}, None),
        ("label", ["good", "neutral", "bad"], {"classes": ["good", "neutral", "bad"]}, None),
    ],
)
def test_which_classes_are_ratings(labelled, column, labels, settings, ratings):
    corpus = labelled(column, labels[::-1], **settings)
    assert (corpus.labels, corpus.ratings) == (tuple(labels), ratings)


def test_ratings_follow_the_label_map(labelled):
    words = {"1": "bad", "2": "bad", "3": "neutral", "4": "good", "5": "good"}
    assert labelled("stars", "12345", label_map=words).ratings == (1, 2, 3)
    assert labelled("stars", "12345", label_map=words | {"3": None}).ratings is None


@pytest.mark.parametrize(
    ("labels", "settings", "cause"),
    [
        (["low", "mid", "high"], {}, r"lowest to the highest.*\n.*classes=\[high,low,mid\]"),
        (["1", "2", "3"], {"classes": ["3", "2", "1"]}, "lowest to the highest"),
        (["1", "2"], {}, "3 or more classes"),
        (['["a","b"]', "b", "c"], {}, "is multi-label"),
    ],
)
def test_an_order_that_cannot_be_known_is_refused(labelled, labels, settings, cause):
    with pytest.raises(UserError, match=cause):
        labelled("label", labels, ordered=True, **settings)


def test_the_audit_gives_the_scale(cli, labelled):
    labelled("label", ["bad", "neutral", "good"])
    assert "are ordered, from 1 to 3 (bad to good)" in cli("audit", "dataset.path=a.csv").out
