"""One row to a line: plain texts, fastText's lines, and labels in a file of their own."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from sentiment_lab.data import names
from sentiment_lab.data.readers.batch import Batch, Places
from sentiment_lab.data.readers.decoding import read_blocks
from sentiment_lab.data.readers.header import SAMPLE_ROWS, looks_like_labels
from sentiment_lab.data.readers.options import Options
from sentiment_lab.errors import UserError

_MARK = "__label__"
_LABEL = re.compile(rf"(?<!\S){_MARK}(\S+)(?: ,(?= ))?")
# The labels that start a line, where the file ends them with a tab or a comma.
_HEADS = (
    re.compile(rf" *((?:{_MARK}[^\t]+\t)+)"),
    re.compile(rf" *((?:{_MARK}[^\s,]+[, ]+(?={_MARK}))*{_MARK}[^\s,]+ ?,)"),
)


def numbered_lines(blocks: Iterable[bytes], source: str) -> Iterator[tuple[Places, list[str]]]:
    """Each block's lines, and where they are."""
    first = 1
    for block in blocks:
        lines = block.decode().split("\n")[:-1]
        yield Places(f"{source}:", range(first, first + len(lines))), lines
        first += len(lines)


def read_lines(path: Path, options: Options, source: str) -> Iterator[Batch]:
    """One text per line, whatever it holds."""
    for places, lines in numbered_lines(read_blocks(path, options), source):
        yield Batch({"text": lines}, places)


def with_labels(
    batches: Iterable[Batch], path: Path, labels_path: Path, options: Options
) -> Iterator[Batch]:
    """The rows of `path`, with line N of `labels_path` as the label of row N."""
    batches = list(batches)
    labels = [
        line for batch in read_lines(labels_path, options, "") for line in batch.texts(["text"])
    ]
    rows = sum(map(len, batches))
    has_header = labels and names.is_label_name(labels[0]) and labels[0] not in labels[1:]
    if has_header and len(labels) > rows:
        del labels[0]
    # Blank lines at the end of either file are no reason to doubt the pairs.
    labelled = max((row + 1 for row, label in enumerate(labels) if label), default=0)
    texts = [text for batch in batches for text in batch.texts(list(batch.columns))]
    filled = max((row + 1 for row, text in enumerate(texts) if text), default=0)
    if labelled > rows or filled > len(labels):
        raise _unequal(path, filled, labels_path, labelled)
    labels += [""] * (rows - len(labels))
    start = 0
    for batch in batches:
        if start < max(filled, labelled):
            batch = replace(
                batch, columns=batch.columns | {"label": labels[start : start + len(batch)]}
            )
            yield batch.take(range(min(len(batch), max(filled, labelled) - start)))
        start += len(batch)


def _unequal(path: Path, texts: int, labels_path: Path, labels: int) -> UserError:
    return UserError(
        f"{path} has {texts:,} texts and {labels_path} has {labels:,} labels, so they cannot be "
        "paired. Each text needs one line, and its label the same line of the other file."
    )


def is_fasttext(start: str) -> bool:
    """Whether most of a file's first lines have a `__label__`."""
    lines = [line for line in start.split("\n", 50)[:50] if line.strip()]
    return sum(bool(_LABEL.search(line)) for line in lines) > len(lines) / 2


def read_fasttext(
    start: str, blocks: Iterable[bytes], options: Options, source: str
) -> Iterator[Batch]:
    """The rows in `blocks`, of which `start` is the first."""
    sample = [line for line in start.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS] if _MARK in line]
    head = next((head for head in _HEADS if _ends_labels(head, sample)), None)
    for places, lines in numbered_lines(blocks, source):
        filled = [at for at, line in enumerate(lines) if line.strip()]
        rows = [_fasttext_row(lines[at], head) for at in filled]
        several = [at for at, (labels, _) in enumerate(rows) if len(labels) > 1]
        yield Batch(
            {
                "label": [labels if len(labels) > 1 else "".join(labels) for labels, _ in rows],
                "text": [text for _, text in rows],
            },
            Places(places.prefix, np.array(filled) + places.rows[0]),
            {} if options.multilabel else dict.fromkeys(several, "several labels"),
        )


def _ends_labels(head: re.Pattern[str], lines: list[str]) -> bool:
    labels = [_fasttext_row(line, head)[0][0] for line in lines if head.match(line)]
    return len(labels) > 0.9 * len(lines) and looks_like_labels(labels)


def _fasttext_row(line: str, head: re.Pattern[str] | None) -> tuple[list[str], str]:
    if head and (found := head.match(line)):
        labels = [label.strip("\t, ") for label in found[1].split(_MARK)[1:]]
        return labels, line[found.end() :].strip()
    parts = _LABEL.split(line)  # text, label, text, ...
    return parts[1::2], "".join(parts[::2]).strip()
