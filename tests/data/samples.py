"""Small made-up data for the tests of reading and splitting."""

import csv
import io

from sentiment_lab.data.dataset import Dataset

ROWS = [
    (f"The room was {word} on night {night}", label)
    for night, (word, label) in enumerate([("lovely", "positive"), ("filthy", "negative")] * 20)
]


def as_csv(rows=ROWS, header=("review", "label"), **dialect):
    text = io.StringIO()
    writer = csv.writer(text, **{"lineterminator": "\n", **dialect})
    writer.writerows([header, *rows] if header else rows)
    return text.getvalue()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_class_folders(folder, rows=ROWS):
    for number, (text, label) in enumerate(rows):
        write(folder / label / f"{number:03}.txt", text)
    return folder


def load(path, **settings):
    paths = list(map(str, path)) if isinstance(path, list) else str(path)
    return Dataset(path=paths, **{"cross_validate": False, **settings}).load()


def splits_of(corpus):
    return corpus.train, corpus.val, corpus.test


def rows_of(corpus):
    """Every used row's text and class, in the order of the source."""
    found = [
        (row, text, corpus.labels[label])
        for split in splits_of(corpus)
        for row, text, label in zip(split.ids, split.texts, split.targets, strict=True)
    ]
    return [(text, label) for _, text, label in sorted(found)]


def skipped_places(corpus):
    return {why: [corpus.train.origin(row) for row in ids] for why, ids in corpus.skipped.items()}
