"""`predict`: where its texts come from, and what it prints."""

import csv
import gzip
import io
import json
import shutil
import subprocess
import sys
import zipfile

import pandas as pd
import pytest
from reviews import make_reviews

import sentiment_lab
from sentiment_lab.data import limits
from sentiment_lab.data.readers import decoding

TEXTS = ["a great, lovely room", "", "NA", 'the "rude" staff\nwas awful', "房间很干净"]
TABLE = pd.DataFrame({"id": range(len(TEXTS)), "Review": TEXTS})
SAVED_AS = {
    "a.csv": lambda path: TABLE.to_csv(path, index=False),
    "excel.csv": lambda path: TABLE.to_csv(path, sep=";", index=False, encoding="utf-8-sig"),
    "one column.csv": lambda path: TABLE[["Review"]].to_csv(path, index=False),
    "a.tsv": lambda path: TABLE.to_csv(path, sep="\t", index=False),
    "a.csv.gz": lambda path: path.write_bytes(gzip.compress(TABLE.to_csv(index=False).encode())),
    "a.jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "a.json": lambda path: TABLE.to_json(path, orient="records"),
    "a.parquet": lambda path: TABLE.to_parquet(path),
    "a.xlsx": lambda path: TABLE.to_excel(path, index=False),
}


@pytest.fixture
def run(trained):
    return trained("model=nbsvm")


@pytest.fixture
def texts_of(cli, run, monkeypatch):
    def predict(*words, stdin=b"", run=run):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        outcome = cli("predict", run, "--format", "jsonl", *words)
        if outcome.status:
            return outcome.err
        return [json.loads(line)["text"] for line in outcome.out.splitlines()]

    return predict


@pytest.mark.parametrize("name", SAVED_AS)
def test_as_many_rows_come_out_as_went_in(name, texts_of, tmp_path):
    SAVED_AS[name](tmp_path / name)
    assert texts_of("--input", name) == TEXTS


def test_plain_lines_and_folders(texts_of, tmp_path):
    (tmp_path / "lines.txt").write_text("great, lovely\n\nrude\n")
    assert texts_of("--input", "lines.txt") == ["great, lovely", "", "rude"]
    for name in ("neg", "pos"):
        (tmp_path / "folder" / name).mkdir(parents=True)
        (tmp_path / "folder" / name / "1.txt").write_text(f"a {name} room")
    assert texts_of("--input", "folder") == ["a neg room", "a pos room"]


def test_rows_keep_their_order_across_batches(texts_of, tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 2_000)
    table = pd.DataFrame(make_reviews(300), columns=["text", "label"])
    table.to_csv(tmp_path / "a.csv", index=False)
    assert texts_of("--input", "a.csv") == list(table["text"])


def test_standard_input(texts_of):
    lines = "\ufeffgreat\r\n\r\na\u2028b\x85c\r\nlast"
    expected = ["great", "", "a\u2028b\x85c", "last"]
    assert texts_of(stdin=lines.encode()) == expected
    assert texts_of("--encoding", "utf-16", stdin=lines.encode("utf-16-le")) == expected
    assert texts_of() == []
    assert "Line 2 of standard input is not utf-8" in texts_of(stdin=b"a\ncaf\xe9 b\n")


def test_each_line_of_a_pipe_is_answered_before_the_next_arrives(run):
    command = [sys.executable, "-m", "sentiment_lab", "predict", run, "--format", "jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for text, label in [(b"great\n", "positive"), (b"awful\n", "negative")]:
            process.stdin.write(text)
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["label"] == label


def test_an_unclear_file_names_the_option_that_settles_it(texts_of, tmp_path):
    (tmp_path / "a.csv").write_text("pros,cons\nthe bed was great,the staff was rude\n")
    assert "--text-column" in texts_of("--input", "a.csv")
    assert texts_of("--input", "a.csv", "--text-column", "cons") == ["the staff was rude"]
    (tmp_path / "zh.csv").write_text("id,text\n1,房间很干净\n", "gb18030")
    assert "--encoding" in texts_of("--input", "zh.csv")
    assert texts_of("--input", "zh.csv", "--encoding", "gb18030") == ["房间很干净"]


def test_the_columns_of_training_are_used_again(texts_of, tmp_path):
    table = pd.DataFrame(make_reviews(60), columns=["body", "label"]).assign(title="my stay")
    table.to_csv(tmp_path / "a.csv", index=False)
    words = "model=nbsvm dataset.path=a.csv dataset.text_column=[title,body]"
    run = sentiment_lab.train(words)
    assert texts_of("--input", "a.csv", run=run) == list("my stay\n" + table["body"])


def test_a_model_moved_alone_finds_its_column(texts_of, tmp_path):
    table = pd.DataFrame(make_reviews(60), columns=["pros + cons", "label"])
    table.assign(pros="the bed", cons="the noise", text="see left").to_csv(tmp_path / "a.csv")
    run = sentiment_lab.train(
        ["model=nbsvm", "dataset.path=a.csv", "dataset.text_column=pros + cons"]
    )
    moved = shutil.copytree(run / "model", tmp_path / "moved")
    assert texts_of("--input", "a.csv", run=moved) == list(table["pros + cons"])


def test_several_files_an_archive_a_dotted_path_and_a_filter(texts_of, tmp_path):
    lines = [json.dumps({"data": {"body": f"stay {n}"}, "shop": "AB"[n % 2]}) for n in range(6)]
    (tmp_path / "a.jsonl").write_text("\n".join(lines[:3]))
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        archive.writestr("b.jsonl", "\n".join(lines[3:]))
    words = ["--input", "a.jsonl", "--input", "b.zip", "--text-column", "data.body"]
    assert texts_of(*words, "--where", "shop:b") == ["stay 1", "stay 3", "stay 5"]
    assert "No row matches --where" in texts_of(*words, "--where", "shop:[c,d]")


def test_mistakes(texts_of, tmp_path, monkeypatch):
    (tmp_path / "empty.csv").touch()
    (tmp_path / "long.txt").write_text("short\n" + "long " * 30)
    monkeypatch.setattr(limits, "MAX_TEXT", 100)
    assert "holds no rows" in texts_of("--input", "empty.csv")
    (tmp_path / "another.csv").touch()
    assert "Did you mean 'empty.csv'" in texts_of("--input", "emtpy.csv")
    assert "long.txt:2 is too long" in texts_of("--input", "long.txt")
    assert "line 2 of standard input is too long" in texts_of(stdin=b"short\n" + b"long " * 30)
    assert "Leave one of them out" in texts_of("great", "--input", "empty.csv")


def test_a_file_given_as_a_text_gets_a_hint(cli, run, reviews_csv):
    assert f"--input {reviews_csv}" in cli("predict", run, reviews_csv).err


def test_the_table_shows_text_and_obeys_none(cli, run):
    header, row = cli("predict", run, "great\n\x1b[2J \udcff").out.splitlines()
    assert header.split() == ["label", "probability", "text"]
    assert row.startswith("positive")
    assert row.endswith("%  great \\x1b[2J \ufffd")


def test_csv_on_standard_output(cli, run):
    printed = cli("predict", run, "=great", "a\rb", "--format", "csv").out
    header, *rows = csv.reader(io.StringIO(printed, newline=""))
    assert header == ["text", "predicted", "p_negative", "p_positive"]
    assert [row[0] for row in rows] == ["'=great", "a\nb"]


@pytest.mark.parametrize(("form", "shown"), [("jsonl", "好"), ("csv", "好"), ("table", "\\u597d")])
def test_a_locale_that_lacks_the_characters(cli, run, monkeypatch, form, shown):
    printed = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(printed, "cp1252"))
    assert cli("predict", run, "好", "--format", form).status == 0
    assert shown.encode() in printed.getvalue()


@pytest.mark.parametrize(("model", "spared"), [("nbsvm", {"torch"}), ("cnn", set())])
def test_one_sentence_imports_little(trained, model, spared):
    code = "import sys; from sentiment_lab.cli.main import main; main(); print(*sys.modules)"
    command = [sys.executable, "-c", code, "predict", trained(f"model={model}"), "great"]
    imported = subprocess.run(command, capture_output=True, check=True, text=True).stdout.split()
    heavy = {"pandas", "hydra", "pytorch_lightning", "sklearn", "scipy", *spared}
    assert "positive" in imported
    assert not heavy.intersection(imported)
