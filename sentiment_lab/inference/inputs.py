"""The rows to label, from arguments, a stream of lines or any file that training reads."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from io import BufferedIOBase
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from sentiment_lab.data import limits
from sentiment_lab.data.readers.batch import Batch, Places
from sentiment_lab.data.readers.cells import as_text
from sentiment_lab.data.readers.columns import Columns
from sentiment_lab.data.readers.decoding import BLOCK, check_encoding, decode
from sentiment_lab.data.readers.options import Options
from sentiment_lab.data.roles import choose_where, matching, same_columns
from sentiment_lab.data.schema import InputSchema
from sentiment_lab.errors import UserError
from sentiment_lab.terminal import progress, say

Kinds = set[Any]  # the Python or Arrow types of a column's values

_EXACT_INTEGERS = 10**15  # longer ones lose digits as floats, and in Excel


@dataclass(frozen=True)
class Input:
    """Rows to label: their batches, all their columns, and those that make the text."""

    batches: Iterable[Batch]
    columns: dict[str, Kinds]
    text: Sequence[str] = ("text",)
    rows: int | None = None

    def texts(self, batch: Batch) -> list[str]:
        """What the model reads in each row."""
        # A single cell stays as it is, so that an explanation's offsets hold for it.
        return batch.texts(self.text) if len(self.text) > 1 else batch.strings(self.text[0])


def from_texts(texts: Sequence[str]) -> Input:
    """Texts that are already in memory."""
    return Input([_lines(list(map(as_text, texts)), 1)], {"text": {str}}, rows=len(texts))


def from_stream(stream: BufferedIOBase, options: Options) -> Input:
    """One text per line, each answered as soon as it has arrived."""
    check_encoding(options)
    return Input(_read_stream(stream, options), {"text": {str}})


def from_files(paths: Sequence[Path], options: Options, schema: InputSchema) -> Input:
    """Reads each file twice: a fault, or a key that only its last row has, must be known first."""
    readers, texts = zip(*(_reader(path, options, schema) for path in paths), strict=True)
    if len(set(map(tuple, texts))) > 1:
        raise UserError(
            f"These files keep their texts in different columns: {', '.join(map(str, texts))}. "
            "Label each on its own."
        )
    text = texts[0]
    kinds, rows = _survey(_Files(readers), text, options)
    if not rows:
        raise UserError(f"No row matches {options.flag('where')}. Check its values.")
    if len(text) < len(schema.text):
        say(f"The model was trained on {', '.join(schema.text)}, so its answers may suffer.")
    if len(kinds) > 1:
        say(f"Reading the text from the column {', '.join(text)}")
    if options.where:
        say(f"Rows that match {options.flag('where')}: {rows:,}")
    return Input(_Files(readers), kinds, text, rows)


@dataclass(frozen=True)
class _Files:
    """The batches of some files, read anew each time that they are gone through."""

    readers: Sequence[Callable[[], Iterator[Batch]]]

    def __iter__(self) -> Iterator[Batch]:
        return chain.from_iterable(read() for read in self.readers)


def _reader(
    path: Path, options: Options, schema: InputSchema
) -> tuple[Callable[[], Iterator[Batch]], list[str]]:
    """A function that reads the file's matching rows, and the columns of their text."""
    from sentiment_lab.data.readers.tables import no_rows, read_table

    read: Callable[[], Iterator[Batch]] = partial(read_table, path, options)
    if path.is_fifo():  # it can be read only once
        read = list(read()).__iter__
    batches = read()
    if (first := next(batches, None)) is None:
        raise no_rows(path)
    if titles := first.titles:
        say(f"Lines above the header, left out: {len(titles):,}, the first at {titles[0]}")
    columns = Columns([first], str(path), options)
    where = choose_where(columns)
    begun = [chain([first], batches)]  # the first reading goes on from here

    def read_matching() -> Iterator[Batch]:
        for batch in begun.pop() if begun else read():
            kept = batch.take(np.flatnonzero(matching(batch, where)).tolist()) if where else batch
            if kept:
                yield kept

    return read_matching, columns.text(options.text_column or same_columns(schema.text, columns))


def _survey(
    batches: Iterable[Batch], text: Sequence[str], options: Options
) -> tuple[dict[str, Kinds], int]:
    kinds: dict[str, Kinds] = {}
    rows, faults, first_fault = 0, 0, ""
    for batch in progress(batches, desc="Checking", unit=" blocks"):
        if not any(batch.column_of(name) for name in text):
            raise UserError(
                f"The rows from {batch.places[0]} on have no column '{text[0]}'. Label them on "
                f"their own, or name one that all rows have with {options.flag('text_column')}."
            )
        texts = batch.texts(text)
        if len(longest := max(texts, key=len)) > limits.MAX_TEXT:
            raise limits.too_long(batch.places[texts.index(longest)])
        for name, column in batch.columns.items():
            kinds.setdefault(name, set()).update(_kinds(column))
        if batch.faults and not faults:
            row, fault = next(iter(batch.faults.items()))
            first_fault = f"{batch.places[row]} ({fault})"
        rows, faults = rows + len(batch), faults + len(batch.faults)
    if faults:
        say(f"Irregular rows, labelled all the same: {faults:,}, the first at {first_fault}")
    return kinds, rows


def _kinds(column: Any) -> Kinds:
    if not isinstance(column, list):
        return {column.type}
    kinds = set(map(type, column)) - {type(None)}
    if int in kinds and any(map(is_long_integer, column)):
        kinds.add(str)
    return kinds


def is_long_integer(value: Any) -> bool:
    """Whether a number, such as an id, must be written as text to keep its digits."""
    return isinstance(value, int) and abs(value) >= _EXACT_INTEGERS


def _read_stream(stream: BufferedIOBase, options: Options) -> Iterator[Batch]:
    line, held = 1, ""
    for chunk in decode(iter(partial(stream.read1, BLOCK), b""), "standard input", options):
        *lines, held = (held + chunk).split("\n")
        for number, text in enumerate([*lines, held], line):
            if len(text) > limits.MAX_TEXT:
                raise limits.too_long(f"line {number} of standard input")
        if lines:
            yield _lines([text.removesuffix("\r") for text in lines], line)
            line += len(lines)
    if held:
        yield _lines([held], line)


def _lines(texts: list[str], first: int) -> Batch:
    return Batch({"text": texts}, Places("text ", range(first, first + len(texts))))
