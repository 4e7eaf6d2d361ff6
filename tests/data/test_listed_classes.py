"""dataset.classes: their order and descriptions, and files without labels."""

import shlex

import pytest
from data.samples import ROWS, as_csv, load, rows_of, write

from sentiment_lab.analysis.audit.findings import audit
from sentiment_lab.analysis.audit.text import summary
from sentiment_lab.errors import UserError

CLASSES = ["negative", "positive"]
TEXTS = [text for text, _ in ROWS]
AIRLINES = [(text, ["Delta", "United"][row % 2]) for row, text in enumerate(TEXTS)]
WITHOUT_LABELS = {
    "lines.txt": "\n".join(TEXTS),
    "one_column.csv": as_csv([[text] for text in TEXTS], ["review"]),
    "empty.csv": as_csv([(text, "") for text in TEXTS]),
    "airlines.csv": as_csv(AIRLINES, ["review", "airline"]),
    "stars.csv": as_csv([(text, n % 5 + 1) for n, text in enumerate(TEXTS)], ["review", "rating"]),
}


def test_the_list_gives_order_and_spelling(read):
    corpus = read(as_csv(), classes=["Positive", "NEGATIVE"])
    assert (corpus.labels, corpus.descriptions) == (("Positive", "NEGATIVE"), ())
    assert [(text, label.lower()) for text, label in rows_of(corpus)] == ROWS


def test_descriptions_follow_their_classes(read):
    corpus = read(
        as_csv(), classes={"negative": "dirt", "positive": None}, positive_label="negative"
    )
    assert (corpus.labels, corpus.descriptions) == (("positive", "negative"), (None, "dirt"))


@pytest.mark.parametrize("name", WITHOUT_LABELS)
def test_a_file_may_have_no_labels(read, name):
    corpus = read(WITHOUT_LABELS[name], name, classes=CLASSES, cross_validate=None)
    assert len(corpus.labelled()) == 0
    assert (corpus.labels, corpus.folds, corpus.unlabelled()) == (tuple(CLASSES), None, TEXTS)
    assert "40 texts, none with a label" in summary(audit(corpus))


def test_none_passes_over_the_labels(read):
    assert read(as_csv(), classes=CLASSES, label_column="none").unlabelled() == TEXTS
    with pytest.raises(UserError, match=r"dataset\.classes=\["):
        read(as_csv(), label_column="none")


def test_the_column_that_holds_the_classes_is_the_label(read):
    rows = [(*row, label) for row, (_, label) in zip(AIRLINES, ROWS, strict=True)]
    content = as_csv(rows, ["review", "airline", "sentiment"])
    assert rows_of(read(content, classes=["Delta", "United"])) == AIRLINES


def test_labels_may_follow_a_file_without_any(tmp_path):
    texts = write(tmp_path / "texts.csv", "review\nNobody has labelled this one\n")
    corpus = load([texts, write(tmp_path / "more.csv", as_csv())], classes=CLASSES)
    assert (rows_of(corpus), corpus.schema.label) == (ROWS, "label")
    assert corpus.unlabelled() == ["Nobody has labelled this one"]


@pytest.mark.parametrize(
    ("more", "classes", "message"),
    [
        ([("Fine", "pos"), ("Awful", "negatve")], CLASSES, "{negatve:negative,pos:positive}"),
        ([], [*CLASSES, "mixed"], "No row has the label 'mixed'"),
        ([("So so", "mixed")], [*CLASSES, "mixed"], "has only one row"),
        ([], ["billing", "delivery"], "dataset.label_column=none"),
    ],
)
def test_labels_that_do_not_fit_get_a_remedy_that_works(cli, tmp_path, more, classes, message):
    write(tmp_path / "reviews.csv", as_csv(ROWS + more))
    words = ["audit", "dataset.path=reviews.csv", f"dataset.classes=[{','.join(classes)}]"]
    refused = cli(*words)
    assert refused.status
    assert message in refused.err
    remedies = [shlex.split(line)[0] for line in refused.err.splitlines() if line.startswith("  ")]
    if "dataset.classes=" in "".join(remedies):
        words.pop()
    assert cli(*words, *remedies).status == 0


@pytest.mark.parametrize("classes", [[], ["good"], ["good", "Good"], ["good", " "]])
def test_two_different_classes_are_needed(read, classes):
    with pytest.raises(UserError, match="two or more names"):
        read(as_csv(), classes=classes)


def test_the_audit_describes_texts_without_labels(cli, tmp_path):
    write(tmp_path / "texts.txt", "\n".join([*TEXTS, "", TEXTS[0]]))
    result = cli("audit", "dataset.path=texts.txt", 'dataset.classes={2:"clean, calm",1:null}')
    assert result.status == 0
    for line in ["41 texts, none", "2, 1; the positive", "2: clean, calm", "texts.txt:1 and texts"]:
        assert line in result.out


@pytest.mark.parametrize("name", ["lines.txt", "one_column.csv", "empty.csv"])
def test_a_file_without_labels_is_told_the_way(read, name):
    with pytest.raises(UserError, match=r"model=probe 'dataset.classes=\[negative,positive\]'"):
        read(WITHOUT_LABELS[name], name)


def test_evaluate_offers_no_way_without_labels(cli, trained, tmp_path):
    write(tmp_path / "texts.txt", WITHOUT_LABELS["lines.txt"])
    refused = cli("evaluate", trained("model=nbsvm"), "--input", "texts.txt")
    assert "looks like the label" in refused.err
    assert "probe" not in refused.err
