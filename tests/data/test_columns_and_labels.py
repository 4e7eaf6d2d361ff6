import pytest
from data.samples import ROWS, as_csv, load, rows_of, write

from sentiment_lab.data import limits
from sentiment_lab.data.schema import InputSchema
from sentiment_lab.errors import UserError

COLUMNS = {
    "prose": [text for text, _ in ROWS],
    "other prose": [f"Our view of stay {n} in a few words" for n in range(40)],
    "words": [label for _, label in ROWS],
    "bits": [1, 0] * 20,
    "stars": [1, 2, 3, 4, 5] * 8,
    "ids": [f"R{n}X" for n in range(40)],
    "airlines": ["Air One"] * 20 + ["Blue Sky"] * 20,
    "fractions": [n / 41 for n in range(40)],
    "dates": [f"2024-03-01 10:{n:02}:00 +0100" for n in range(40)],
    "blank": [""] * 40,
}


def table(**columns):
    return as_csv(zip(*(COLUMNS[kind] for kind in columns.values()), strict=True), list(columns))


def labelled(labels):
    return as_csv([(f"review number {n}", label) for n, label in enumerate(labels * 10)])


@pytest.mark.parametrize(
    ("columns", "text", "label"),
    [
        (
            {
                "review_id": "ids",
                "review_title": "other prose",
                "reviewText": "prose",
                "overall": "stars",
            },
            "reviewText",
            "overall",
        ),
        (
            {
                "airline": "airlines",
                "airline_sentiment": "words",
                "sentiment_confidence": "fractions",
                "sentiment_gold": "blank",
                "text": "prose",
            },
            "text",
            "airline_sentiment",
        ),
        ({"a": "ids", "b": "dates", "c": "prose", "d": "blank", "e": "words"}, "c", "e"),
        ({"review": "words", "tweet": "prose"}, "tweet", "review"),
        ({"text": "prose", "label": "bits", "label_text": "words"}, "text", "label_text"),
        ({"text": "prose", "score": "fractions", "kind": "words"}, "text", "kind"),
        ({"评论": "prose", "标签": "bits", "航空": "airlines"}, "评论", "标签"),
    ],
)
def test_columns_are_found_by_names_and_contents(read, columns, text, label):
    assert read(table(**columns)).schema == InputSchema([text], label)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (
            {"pros": "prose", "cons": "other prose", "label": "bits"},
            r"pros .*cons .*dataset\.text_column=cons",
        ),
        (
            {"text": "prose", "review": "other prose", "label": "bits"},
            r"text .*review .*text_column",
        ),
        (
            {"text": "prose", "class": "airlines", "rating": "stars"},
            r"class .*rating .*label_column",
        ),
        ({"text": "prose", "d": "airlines", "e": "words"}, r"d .*e .*\n.*label_column=e$"),
        ({"id": "ids", "text": "prose", "day": "dates"}, r"looks like the label.*id .*text .*day"),
        ({"text": "prose", "label": "ids"}, r"'label' has 40 or more different values"),
    ],
)
def test_doubt_is_a_message_that_lists_the_columns(read, columns, message):
    with pytest.raises(UserError, match=f"(?s){message}"):
        read(table(**columns))


@pytest.mark.parametrize("other", ["airline", "class", "rating"])
@pytest.mark.parametrize("done", [3, 60])
def test_a_mostly_blank_column_is_a_candidate(read, other, done):
    notes = {7 + 41 * n: ("late", "rude", "fine")[n % 3] for n in range(done)}
    rows = [(f"flight {n} was {n % 7} hours", "AB"[n % 2], notes.get(n, "")) for n in range(3_000)]
    with pytest.raises(UserError, match=rf"(?s){other} .*annotation .*label_column"):
        read(as_csv(rows, ("text", other, "annotation")))


def test_a_column_whose_second_value_is_rare_is_a_candidate(read):
    rows = [(f"flight number {n}", "AB"[n % 2], int(n in (8, 1_000))) for n in range(3_000)]
    with pytest.raises(UserError, match=r"airline .*complaint"):
        read(as_csv(rows, ("text", "airline", "complaint")))


def test_columns_are_named_loosely_or_by_number(read):
    content = table(Pros="prose", Cons="other prose", kind="bits")
    assert read(content, text_column="cons ", label_column="3").schema.text == ["Cons"]
    with pytest.raises(UserError, match=r"no column 'Con'.*Did you mean 'Cons'.*Pros .*kind"):
        read(content, text_column="Con")
    with pytest.raises(UserError, match="both text and label"):
        read(content, text_column="kind", label_column="kind")


def test_text_columns_are_joined(read):
    rows = [("Wow", *ROWS[0]), *[("", *row) for row in ROWS[1:]]]
    corpus = read(as_csv(rows, ("title", "body", "label")), text_column=["title", "body"])
    assert rows_of(corpus) == [(f"Wow\n{ROWS[0][0]}", "positive"), *ROWS[1:]]


def test_the_test_file_may_order_its_columns_otherwise(tmp_path):
    train = write(tmp_path / "a.csv", as_csv(ROWS[:30], None))
    test = write(tmp_path / "b.csv", as_csv([row[::-1] for row in ROWS[30:]], None))
    assert rows_of(load(train, test_path=str(test))) == ROWS


@pytest.mark.parametrize(
    ("typed", "classes"),
    [
        (
            ["Positive", "Positive", "positive ", "POSITIVE", "Ｐositive", "bad"],
            ("bad", "Positive"),
        ),
        (["1", "1.0", " +1", "-1", "-1.00"], ("-1", "1")),
        (["café", "cafe\u0301", "tea"], ("café", "tea")),
        ([str(n) for n in range(10, 0, -1)], tuple(str(n) for n in range(1, 11))),
        (["10 stars", "2 stars"], ("2 stars", "10 stars")),
        (["good", "neutral", "very bad", "bad"], ("very bad", "bad", "neutral", "good")),
        (["happy", "not happy"], ("not happy", "happy")),
        (["好评", "差评"], ("差评", "好评")),
        (["fresh", "rotten"], ("rotten", "fresh")),
    ],
)
def test_spellings_make_one_class_and_classes_have_their_order(read, typed, classes):
    assert read(labelled(typed)).labels == classes


def test_the_positive_class_can_be_named(read):
    assert read(labelled(["buy", "sell"]), positive_label="BUY").labels == ("sell", "buy")
    assert read(labelled(["TRUE", "FALSE"]), positive_label=False).labels == ("TRUE", "FALSE")
    with pytest.raises(UserError, match="Did you mean 'buy'"):
        read(labelled(["buy", "sell"]), positive_label="by")
    with pytest.raises(UserError, match="needs two classes"):
        read(labelled(["buy", "hold", "sell"]), positive_label="buy")


def test_label_map_merges_and_drops(read):
    stars = {"1": "negative", "2": "negative", "3": None, "4": "positive", "5": "positive"}
    corpus = read(labelled(["1", "2.0", "3", "5"]), label_map=stars)
    assert [label for _, label in rows_of(corpus)] == ["negative", "negative", "positive"] * 10
    assert len(corpus.skipped["dropped by label_map"]) == 10
    corpus = read(labelled(["good", "Neutral", "bad"]), label_map={"neutral": None})
    assert corpus.labels == ("bad", "good")


def test_label_map_faults(read):
    with pytest.raises(UserError, match="1:negative,5:positive,3:null"):
        read(labelled(["1", "3", "5"]), label_map={"1": "negative", "5": "positive"})
    with pytest.raises(UserError, match="Did you mean 'neutral'"):
        read(labelled(["good", "neutral", "bad"]), label_map={"nuetral": None})


def test_labels_that_cannot_be_learned_are_named(read, tmp_path, monkeypatch):
    with pytest.raises(UserError, match=r"'mixed' .* only one row \(see reviews.csv:42\)"):
        read(as_csv([*ROWS, ("so so", "mixed")]))
    with pytest.raises(UserError, match="Every row has the label 'good'"):
        read(labelled(["good"]))
    test = write(tmp_path / "test.csv", labelled(["positive", "mixed"]))
    with pytest.raises(UserError, match=r"'mixed' .* no row in train \(see test.csv:3\)"):
        read(as_csv(), test_path=str(test))
    monkeypatch.setattr(limits, "MAX_CLASSES", 3)
    with pytest.raises(UserError, match="limit is 3 classes"):
        read(labelled(["a", "b", "c", "d"]))
