"""Odd texts, written by other libraries in each format, come back as they were."""

import csv
import gzip
import json
import random

import pandas as pd
import pytest
from data.samples import as_csv, load, rows_of, write, write_class_folders

from sentiment_lab.data.readers import decoding
from sentiment_lab.data.readers.tables import read_table

PIECES = [
    *["good", "bad", "NA", "null", "123", "1.0", "label", "=1+1", "@air", "<script>", "#", "\\"],
    *[" ", " ", '"', '""', "'", ",", ";", "|", "|||", "\t", "\n", "\x85", "\u2028", "\xa0"],
    *["房間", "é", "e\u0301", "हिन्दी", "👩‍🔬", "\x1b[31m", "{", "]"],
]


def odd_rows(seed, without=()):
    chance = random.Random(seed)
    pieces = [piece for piece in PIECES if piece not in without]
    texts = ("".join(chance.choices(pieces, k=chance.randint(1, 12))).strip() for _ in range(80))
    return [(text, chance.choice(["neg", "pos"])) for text in texts if text]


def swapped(rows):
    return [(label, text) for text, label in rows]


def frame(rows):
    return pd.DataFrame(rows, columns=["text", "label"])


def save_lines(pattern):
    return lambda path, rows: write(path, "".join(pattern.format(*row) + "\n" for row in rows))


def save_workbook(path, rows):
    options = {"options": {"strings_to_formulas": False}}
    frame(rows).to_excel(path, index=False, engine="xlsxwriter", engine_kwargs=options)


def save_class_files(path, rows):
    for name in ("neg", "pos"):
        write(path / f"{name}.txt", "\n".join(text for text, label in rows if label == name))


# The file's name, how to write it, and what the format cannot hold.
FORMATS = {
    "a.csv": (lambda path, rows: write(path, as_csv(rows)), ""),
    "windows.csv": (lambda path, rows: write(path, as_csv(rows, lineterminator="\r\n")), ""),
    "bare.csv": (lambda path, rows: write(path, as_csv(swapped(rows), header=None)), ""),
    "quoted.csv": (lambda path, rows: write(path, as_csv(rows, quoting=csv.QUOTE_ALL)), ""),
    "semicolons.csv": (lambda path, rows: write(path, as_csv(rows, delimiter=";")), ""),
    "a.tsv": (lambda path, rows: write(path, as_csv(swapped(rows), None, delimiter="\t")), ""),
    "joined.tsv": (save_lines("{0}\t{1}"), "\n\t"),
    "a.csv.gz": (lambda path, rows: write(path, gzip.compress(as_csv(rows).encode())), ""),
    "bars.txt": (save_lines("{1} ||| {0}"), "\n"),
    "fasttext.txt": (save_lines("__label__{1} {0}"), "\n"),
    "a.json": (lambda path, rows: write(path, json.dumps(frame(rows).to_dict("records"))), ""),
    "a.jsonl": (
        lambda path, rows: frame(rows).to_json(
            path, orient="records", lines=True, force_ascii=False
        ),
        "",
    ),
    "a.parquet": (lambda path, rows: frame(rows).to_parquet(path), ""),
    "a.xlsx": (save_workbook, ""),
    "folders": (write_class_folders, ""),
    "files": (save_class_files, "\n"),
}


@pytest.mark.parametrize("name", FORMATS)
def test_odd_texts_come_back(tmp_path, name):
    save, without = FORMATS[name]
    for seed in range(12):
        rows = odd_rows(seed, list(without))
        path = tmp_path / f"{seed}-{name}"
        save(path, rows)
        corpus = load(path)
        assert sorted(rows_of(corpus)) == sorted(rows), seed
        assert not corpus.skipped


@pytest.mark.parametrize("block", [200, 333])
def test_rows_and_lines_survive_the_edges_of_blocks(tmp_path, monkeypatch, block):
    monkeypatch.setattr(decoding, "BLOCK", block)
    for seed in range(12):
        rows = [("plain words", "neg")] * 3 + odd_rows(seed)
        batches = list(read_table(write(tmp_path / "a.csv", as_csv(rows, lineterminator="\r\n"))))
        assert [text for batch in batches for text in batch.strings("review")] == [
            t for t, _ in rows
        ]
        starts = [2 + n + sum(text.count("\n") for text, _ in rows[:n]) for n in range(len(rows))]
        assert [line for batch in batches for line in batch.places.rows] == starts
