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
# Where a file ends its labels with a tab they may hold spaces, and a comma may do for a space.
_PATTERNS = (
    re.compile(rf"(?:^ *|(?<=\t)){_MARK}([^\t]+)(?:\t|$)"),
    re.compile(rf"(?<![^\s,]){_MARK}([^\s,]+)(?: ?,| (?={_MARK}))"),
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
    pattern = next((one for one in _PATTERNS if _finds_labels(one, sample)), _LABEL)
    for places, lines in numbered_lines(blocks, source):
        filled = [at for at, line in enumerate(lines) if line.strip()]
        rows = [_fasttext_row(lines[at], pattern) for at in filled]
        several = [at for at, (labels, _) in enumerate(rows) if len(labels) > 1]
        yield Batch(
            {
                "label": [labels if len(labels) > 1 else "".join(labels) for labels, _ in rows],
                "text": [text for _, text in rows],
            },
            Places(places.prefix, np.array(filled) + places.rows[0]),
            {} if options.multilabel else dict.fromkeys(several, "several labels"),
        )


def _finds_labels(pattern: re.Pattern[str], lines: list[str]) -> bool:
    labels = [found[1] for line in lines if (found := pattern.search(line)) and found[0] != line]
    is_clean = not any(_MARK in label for label in labels)
    return len(labels) > 0.9 * len(lines) and is_clean and looks_like_labels(labels)


def _fasttext_row(line: str, pattern: re.Pattern[str]) -> tuple[list[str], str]:
    parts = pattern.split(line)  # text, label, text, ...
    text = "".join(parts[::2]).strip()
    if len(parts) == 1 or not text or _MARK in text:  # a line that is not written as the others
        parts = _LABEL.split(line)
    return parts[1::2], "".join(parts[::2]).strip()
