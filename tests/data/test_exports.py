"""What labelling tools, benchmarks and scrapers write, and the overrides that messages suggest."""

import json
import re
import shlex
import shutil
import subprocess
import zipfile
from collections import Counter

import pandas as pd
import pytest
from data.samples import ROWS, as_csv, load, rows_of, skipped_places, write, write_class_folders

import sentiment_lab
from sentiment_lab.config.overrides import parse
from sentiment_lab.data.dataset import Dataset
from sentiment_lab.data.readers.batch import Batch, Places
from sentiment_lab.data.readers.options import Options
from sentiment_lab.data.readers.tables import read_table
from sentiment_lab.errors import UserError

TEXTS = [text for text, _ in ROWS]
NEW = [(f"A {label} evening, the {n}th", label) for n, (_, label) in enumerate(ROWS[:10])]
ODD = [
    "good, but late",
    "don't know",
    'say "hi"',
    "1.10",
    "true",
    "a:b",
    "50%",
    "x\\",
    "好 评",
    "$a",
]


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def cycled(*labels):
    return [(text, labels[n % len(labels)]) for n, text in enumerate(TEXTS)]


def pasted(line):
    """The words that a shell makes of a line."""
    if not shutil.which("bash"):
        return shlex.split(line)
    printed = subprocess.check_output(["bash", "-c", f"printf '%s\\0' {line}"])
    return printed.decode().split("\0")[:-1]


def suggested(message):
    return [pasted(line) for line in re.findall(r"^  (\S.*)$", message, re.MULTILINE)]


def settings_of(words):
    found = parse(words, False, lambda _: [])
    return {key.removeprefix("dataset."): values[0].value for key, values in found.items()}


def asks(path, about, **settings):
    """The settings of each override that the refusal suggests."""
    with pytest.raises(UserError, match=about) as refusal:
        load(path, **settings)
    return [settings | settings_of(words) for words in suggested(str(refusal.value))]


def label_sets(path, **settings):
    corpus = load(path, **settings)
    return [set(pd.Index(corpus.labels)[flags]) for flags in corpus.labelled().targets]


@pytest.mark.parametrize("at", [1, 20, 35, 40, 390])
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_header_among_the_rows(tmp_path, at, name):
    rows = sorted((n % 2 * 4, f"what a day number {n}") for n in range(max(at + 9, 40)))
    frame = pd.DataFrame([*rows[:at], ("polarity", "tweet"), *rows[at:]])
    save = frame.to_csv if name == "a.csv" else frame.to_excel
    save(tmp_path / name, header=False, index=False)
    corpus = load(tmp_path / name)
    assert rows_of(corpus) == [(text, str(label)) for label, text in rows]
    assert skipped_places(corpus) == {"repeated header": [f"{name}:{at + 1}"]}


def test_a_column_named_like_one_of_its_values(read):
    rows = cycled("spam", "ham")
    assert rows_of(read(as_csv(rows, ("comments", "spam"), delimiter="\t"), "a.tsv")) == rows
    rows = [(*row, ("irony", "plain", "plain")[n % 3]) for n, row in enumerate(ROWS)]
    assert rows_of(read(as_csv(rows, ("text", "sentiment", "irony")))) == ROWS


def test_only_spellings_of_a_whole_number_merge(read):
    corpus = read(as_csv(cycled("1.1", "1.10", "2", "2.0")))
    assert Counter(label for _, label in rows_of(corpus)) == {"1.1": 10, "1.10": 10, "2": 20}


@pytest.mark.parametrize(
    ("cells", "sets"),
    [
        (["0", "1", "0,1", "0,10"], [{"0"}, {"1"}, {"0", "1"}, {"0", "10"}]),
        (["0", "1", "1,0", "0"], [{"0"}, {"1"}, {"0", "1"}, {"0"}]),
        (["bed#food", "food#bed", "spa", "spa"], [{"bed", "food"}] * 2 + [{"spa"}] * 2),
    ],
)
def test_several_labels_in_a_cell(tmp_path, cells, sets):
    path = write(tmp_path / "a.tsv", as_csv(cycled(*cells), None, delimiter="\t"))
    cut, whole = asks(path, "several labels in one cell")
    assert label_sets(path, **cut) == sets * 10
    assert len(rows_of(load(path, **whole))) == 40


@pytest.mark.parametrize("label", ODD)
def test_the_map_that_drops_a_rare_label_works_when_pasted(tmp_path, label):
    rows = cycled("1.1", "fine")
    path = write(tmp_path / "a.csv", as_csv([*rows, ("so so", label)]))
    (dropped,) = asks(path, "only one row", label_map={"fine": "good one"})
    assert rows_of(load(path, **dropped)) == cycled("1.1", "good one")


@pytest.mark.parametrize("name", [*ODD, "pros + cons", "[a]", "null"])
def test_any_column_can_be_named_in_a_shell(name):
    words = pasted(Options().override("text_column", [name, "b"]))
    words += pasted(Options().override("where", {name: name}))
    words += pasted(Options().override("label_column", name))
    expected = {"text_column": [name, "b"], "where": {name: name}, "label_column": name}
    assert settings_of(words) == expected


def test_a_survey_with_two_more_header_rows(cli, tmp_path):
    extra = [("Anything to add?", "How was it?"), ('{"ImportId":"Q1"}', '{"ImportId":"Q2"}')]
    write(tmp_path / "a.csv", as_csv(extra + ROWS, ("Q1", "Q2")))
    (words,) = suggested(cli("audit", "dataset.path=a.csv").err)
    assert "42 rows read, 40 used" in cli("audit", "dataset.path=a.csv", *words).out


@pytest.mark.parametrize(
    ("pattern", "labels"),
    [
        ("__label__{1},{0}, I think", ["bad", "good"]),
        ("__label__{1} , {0}, I think", ["bad", "good"]),
        ("__label__{1}\t{0}, I think", ["very bad", "bad", "good", "very good"]),
        ("{0}, I think\t__label__{1}", ["very bad", "good"]),
        ("__label__{1} {0}, I think", ["4,5", "1"]),
    ],
)
def test_where_a_fasttext_label_ends(read, pattern, labels):
    corpus = read("\n".join(pattern.format(*row) for row in cycled(*labels)), "a.txt")
    assert rows_of(corpus) == [(f"{text}, I think", label) for text, label in cycled(*labels)]


def test_what_pandas_writes_for_a_blank(read):
    rows = cycled("None", "good")
    corpus = read(as_csv([*rows, ("nan", "nan"), ("Nobody judged this", "nan")]))
    assert (rows_of(corpus), corpus.unlabelled()) == (rows, ["Nobody judged this"])
    assert skipped_places(corpus) == {"no text": ["reviews.csv:42"], "no label": ["reviews.csv:43"]}


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.csv"])
@pytest.mark.parametrize("form", ["list", "scores"])
def test_labels_as_lists_or_scores(tmp_path, name, form):
    def cell(label):
        scores = {one: 0.5 if one == label else 0.2 for one in ("negative", "positive")}
        return scores if form == "scores" else [label] if label else []

    rows = [*ROWS, ("Nobody judged this", "")]
    frame = pd.DataFrame([{"text": t, "cats": cell(label), "Comments": []} for t, label in rows])
    save = {
        "a.jsonl": lambda path: frame.to_json(path, orient="records", lines=True),
        "a.parquet": frame.to_parquet,
        "a.csv": frame.to_csv,
    }
    save[name](tmp_path / name)
    corpus = load(tmp_path / name)
    assert (rows_of(corpus), corpus.unlabelled()) == (ROWS, ["Nobody judged this"])


def test_scores_that_were_saved_as_text(read):
    records = ({"text": t, "cats": {"x": "0.0", label: "1.0"}} for t, label in ROWS)
    assert rows_of(read(jsonl(records), "a.jsonl")) == ROWS


def test_a_column_for_each_class(tmp_path):
    rows = cycled("joy", "anger", "calm")
    flags = [(t, int(c == "joy"), c == "anger", f"{c == 'calm':e}") for t, c in rows]
    path = write(tmp_path / "a.csv", as_csv(flags, ("text", "joy", "anger", "calm")))
    assert rows_of(load(path, **asks(path, "could be the label")[0])) == rows
    with pytest.raises(UserError, match=r"each must hold 0 and 1.* text "):
        load(path, label_column=["joy", "text"])


def test_rows_with_several_labels_and_rows_with_none(cli, tmp_path):
    cells = [["bed"], ["food"], ["food", "bed"], []]
    path = write(tmp_path / "a.jsonl", jsonl({"text": t, "labels": c} for t, c in cycled(*cells)))
    several, single = asks(path, r"several labels \(10, such as a.jsonl:3\) and some have none")
    assert label_sets(path, **several) == list(map(set, cells)) * 10
    corpus = load(path, **single)
    assert {why: len(ids) for why, ids in corpus.skipped.items()} == {
        "no label": 10,
        "several labels": 10,
    }
    words = ["dataset.path=a.jsonl", "dataset.multilabel=true", "dataset.cross_validate=true"]
    audit = " ".join(cli("audit", *words).out.split())
    assert "10 rows with 0, 20 rows with 1, 10 rows with 2" in audit
    assert "bed 20 food 20 all 40 Together 10 rows: bed, food" in audit


def tasks(rows):
    def annotations(label):
        return [{"by": 1, "result": [{"type": "choices", "value": {"choices": [label]}}]}]

    return [
        {"id": n, "data": {"text": text}, "annotations": annotations(label) if label else []}
        for n, (text, label) in enumerate(rows)
    ]


@pytest.mark.parametrize("settings", [{}, {"label_column": "annotations"}])
def test_nested_texts_and_labels(tmp_path, settings):
    path = write(tmp_path / "a.json", json.dumps(tasks([*ROWS, ("Nobody judged this", "")])))
    (nested,) = asks(path, r"annotations\.0\.result\.0\.type", **settings)
    assert nested == {"label_column": "annotations.0.result.0.value.choices"}
    corpus = load(path, **nested)
    assert (rows_of(corpus), corpus.schema.text) == (ROWS, ["data.text"])
    assert corpus.unlabelled() == ["Nobody judged this"]


def checked(rows):
    wrong = [{"text": f"not {t}", "label": c, "answer": "reject"} for t, c in rows[:4]]
    return jsonl([{"text": t, "label": c, "answer": "accept"} for t, c in rows] + wrong)


def test_labels_that_were_rejected(tmp_path):
    path = write(tmp_path / "a.jsonl", checked(ROWS))
    accepted, every = asks(path, "column 'answer'")
    corpus = load(path, **accepted)
    assert (rows_of(corpus), len(corpus.skipped["not matching where"])) == (ROWS, 4)
    assert len(rows_of(load(path, **every))) == 44


def test_evaluate_reads_as_training_did(cli, tmp_path):
    def export(rows):
        records = tasks([*rows, ("The room was lovely", "negative")])
        return jsonl(r | {"answer": "accept" if r["id"] < len(rows) else "reject"} for r in records)

    write(tmp_path / "a.jsonl", export(ROWS))
    write(tmp_path / "b.jsonl", export([("So lovely", "positive"), ("So filthy", "negative")]))
    words = (
        "dataset.label_column=annotations.0.result.0.value.choices dataset.where={answer:accept}"
    )
    run = sentiment_lab.train(f"model=nbsvm dataset.path=a.jsonl dataset.test_share=0.1 {words}")
    moved = shutil.copytree(run / "model", tmp_path / "moved")

    def confusion(*words):
        return json.loads(cli("evaluate", moved, "--format", "json", *words).out)["confusion"]

    assert confusion("--input", "b.jsonl") == [[1, 0], [0, 1]]
    assert confusion("--input", "b.jsonl", "--where", "answer:[accept,reject]") == [[1, 1], [0, 1]]
    write(tmp_path / "c.csv", "text,negative,positive\nSo lovely,0,1\nSo filthy,1,0\n")
    words = suggested(cli("evaluate", moved, "--input", "c.csv").err)[0]
    assert confusion("--input", "c.csv", *words) == [[1, 0], [0, 1]]
    write(tmp_path / "d.txt", "So lovely\nSo filthy\n")
    write(tmp_path / "e.txt", "positive\npositive\n")
    assert confusion("--input", "d.txt", "--labels-path", "e.txt") == [[0, 0], [1, 1]]


def test_a_split_column(read, tmp_path):
    rows = [(*row, "Ｔrain.") for row in ROWS] + [(*row, "test") for row in NEW]
    content = as_csv(rows, ("text", "verdict", "split"))
    corpus = read(content)
    assert (corpus.test.texts, corpus.drawn) == ([text for text, _ in NEW], ("val",))
    assert read(content, split_column="none", label_column="verdict").drawn == ("val", "test")
    other = as_csv([*rows, ("Odd one", "positive", "spare")], ("text", "label", "part"))
    assert skipped_places(read(other, split_column="part")) == {"no such split": ["reviews.csv:52"]}
    test = write(tmp_path / "b.csv", as_csv([("Fine", "positive")], ("text", "verdict")))
    corpus = read(content, test_path=str(test))
    assert (corpus.test.texts, len(corpus.skipped["replaced by test_path"])) == (["Fine"], 10)


def test_a_test_file_beside_one_that_is_not_called_train(tmp_path):
    write(tmp_path / "stays_2031.csv", as_csv())
    write(tmp_path / "stays_test.csv", as_csv(NEW))
    assert load(tmp_path).test.texts == [text for text, _ in NEW]
    assert sum(map(len, read_table(tmp_path))) == 50  # for labelling, it is still one table


def test_one_of_two_test_files_can_be_named(tmp_path):
    for name, rows in [("train", ROWS), ("test", NEW), ("test_short", NEW[:2])]:
        write(tmp_path / "my data" / f"{name}.csv", as_csv(rows))
    (named,) = asks(tmp_path / "my data", "several candidates for test")
    assert len(load(tmp_path / "my data", **named).test) == 10


def test_hidden_test_labels(tmp_path, capsys):
    def save(split, rows):
        path = tmp_path / "data" / f"{split}-00000-of-00001.parquet"
        path.parent.mkdir(exist_ok=True)
        pd.DataFrame(rows, columns=["sentence", "label"]).to_parquet(path)

    save("train", cycled(0, 1))
    save("test", [(text, -1) for text, _ in NEW])
    corpus = load(tmp_path)
    assert (corpus.labels, corpus.drawn, len(corpus.unlabelled())) == (
        ("0", "1"),
        ("val", "test"),
        10,
    )
    assert "test is drawn" in capsys.readouterr().err
    assert rows_of(load(tmp_path, label_map={"-1": None})) == rows_of(corpus)
    save("train", cycled(-1, 1))  # here -1 is a class
    assert len(load(tmp_path).test) == 10


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_labels_in_a_file_of_their_own(tmp_path, end):
    for split, rows in [("train", ROWS), ("test", NEW)]:
        for kind, column in zip(("text", "labels"), zip(*rows, strict=True), strict=True):
            write(tmp_path / f"{split}_{kind}.txt", end.join(column) + end * 2)
    write(tmp_path / "mapping.txt", "0\tnegative\n1\tpositive\n")
    corpus = load(tmp_path)
    assert (rows_of(corpus), len(corpus.test), corpus.skipped) == (ROWS + NEW, 10, {})
    texts = write(tmp_path / "x.csv", as_csv(enumerate(TEXTS), ("id", "body")))
    assert rows_of(load(texts, labels_path=str(tmp_path / "train_labels.txt"))) == ROWS
    with pytest.raises(UserError, match=r"has 40 texts and .* has 10 labels"):
        load(texts, labels_path=str(tmp_path / "test_labels.txt"))
    with pytest.raises(UserError, match=r"has 10 texts and .* has 40 labels"):
        load(tmp_path / "test_text.txt", labels_path=str(tmp_path / "train_labels.txt"))


@pytest.mark.parametrize(
    "stray", ["CITATION.cff", "notes.txt", "DATA.md", "stats.json", "Makefile"]
)
def test_a_file_about_the_data_is_no_class(tmp_path, stray):
    for name in ("negative", "positive"):
        write(tmp_path / f"{name}.txt", "\n".join(text for text, c in ROWS if c == name))
    write(tmp_path / stray, "title: Stays\nversion: 1\nplease: cite it\n")
    assert sorted(rows_of(load(tmp_path))) == sorted(ROWS)


@pytest.mark.parametrize("time", ["Tue Jun 02 10:{:02}:11 PDT 2009", "June 2, 2009 at 10:{:02} am"])
def test_a_timestamp_is_no_text(read, time):
    rows = [
        (c, n, time.format(n), "NONE", f"user{n}", t) for n, (t, c) in enumerate(cycled("0", "4"))
    ]
    assert rows_of(read(as_csv(rows, None))) == cycled("0", "4")


def test_a_measurement_beside_the_label_is_passed_over(read):
    rows = [(*row, n / 41) for n, row in enumerate(ROWS)]
    assert rows_of(read(as_csv(rows, ("review", "sentiment", "sentiment_polarity")))) == ROWS


def test_a_reply_is_not_the_review(read):
    rows = [
        (text, n % 5 + 1, n % 3, f"Thank you very much for writing to us, guest number {n}")
        for n, text in enumerate(TEXTS)
    ]
    schema = read(as_csv(rows, ("content", "score", "thumbsUp", "replyContent"))).schema
    assert (schema.text, schema.label) == (["content"], "score")


def test_several_paths_are_one_table(tmp_path):
    pd.DataFrame(NEW, columns=["Text", "Label"]).iloc[:, ::-1].to_excel(tmp_path / "b.xlsx")
    write(tmp_path / "c.csv", "review\nNobody judged this\n")
    corpus = load([write(tmp_path / "a.csv", as_csv()), tmp_path / "b.xlsx", tmp_path / "c.csv"])
    assert (corpus.name, rows_of(corpus)) == ("a.csv+b.xlsx+c.csv", ROWS + NEW)
    assert skipped_places(corpus) == {"no label": ["c.csv:2"]}


@pytest.mark.parametrize(
    "members",
    [
        {"a.csv": as_csv(), "__MACOSX/._a.csv": "\0\5"},
        {"d/train.csv": as_csv(ROWS[:30]), "d/test.csv": as_csv(ROWS[30:]), "__MACOSX/d/._x": ""},
        {f"d\\{label}\\{n}.txt": text for n, (text, label) in enumerate(ROWS)},
    ],
)
def test_a_zip_is_read_as_what_it_holds(tmp_path, members):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    corpus = load(tmp_path / "a.zip")
    assert (corpus.name, sorted(rows_of(corpus))) == ("a.zip", sorted(ROWS))


def test_a_zipped_folder_as_the_test_set(tmp_path):
    write_class_folders(tmp_path / "new", NEW)
    packed = shutil.make_archive(str(tmp_path / "new"), "zip", tmp_path, "new")
    assert sorted(rows_of(load(write(tmp_path / "a.csv", as_csv()), test_path=packed))) == sorted(
        ROWS + NEW
    )


def test_export_details_are_no_rows(read):
    corpus = read("Version,1\nExported by,Ana\nSource,survey\n" + as_csv(cycled("0", "1")))
    assert (rows_of(corpus), len(corpus.skipped["above the header"])) == (cycled("0", "1"), 3)


def test_rows_in_memory_are_read_alike():
    batch = Batch({"text": TEXTS, "label": [[c] for _, c in ROWS]}, Places("row ", range(40)))
    contents = Dataset("rotten_tomatoes").contents("frame", {"train": [batch]})
    assert (contents.labelled.rows.texts, contents.labelled.classes) == (
        TEXTS,
        ("negative", "positive"),
    )


def test_verdicts_on_one_label_are_offered_as_the_classes(cli, tmp_path):
    answers = ["accept", "reject"] * 19 + ["ignore"] * 2
    rows = [(text, "PRAISE", answer) for (text, _), answer in zip(ROWS, answers, strict=True)]
    write(tmp_path / "binary.csv", as_csv(rows, ["text", "label", "answer"]))
    lines = cli("audit", "dataset.path=binary.csv").err.splitlines()
    remedies = [shlex.split(line)[0] for line in lines if line.startswith("  ")]
    assert "40 rows read, 38 used" in cli("audit", "dataset.path=binary.csv", *remedies).out
