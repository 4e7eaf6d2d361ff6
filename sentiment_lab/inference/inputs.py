"""The rows to label, from arguments, a stream of lines or any file that training reads."""

import codecs
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from io import BufferedIOBase
from itertools import chain
from pathlib import Path
from typing import Any

from sentiment_lab.data import limits
from sentiment_lab.data.readers.batch import Batch, Options, Places, as_text
from sentiment_lab.data.readers.columns import Columns
from sentiment_lab.data.readers.decoding import BLOCK, check_encoding
from sentiment_lab.data.schema import InputSchema, usual
from sentiment_lab.errors import UserError
from sentiment_lab.terminal import progress, say

Kinds = set[Any]  # the Python or Arrow types of a column's values

_EXACT_INTEGERS = 10**15  # longer ones lose digits as floats, and in Excel


@dataclass(frozen=True)
class Input:
    batches: Iterable[Batch]
    columns: dict[str, Kinds]
    text: Sequence[str] = ("text",)
    rows: int | None = None

    def texts(self, batch: Batch) -> list[str]:
        # A single cell stays as it is, so that an explanation's offsets hold for it.
        return batch.texts(self.text) if len(self.text) > 1 else batch.strings(self.text[0])


def from_texts(texts: Sequence[str]) -> Input:
    return Input([_lines(list(map(as_text, texts)), 1)], {"text": {str}}, rows=len(texts))


def from_stream(stream: BufferedIOBase, options: Options) -> Input:
    """One text per line, each answered as soon as it has arrived."""
    check_encoding(options)
    return Input(_read_stream(stream, options), {"text": {str}})


def from_file(path: Path, options: Options, text: Sequence[str], schema: InputSchema) -> Input:
    """Reads the file twice: a fault, or a key that only its last row has, must be known first."""
    from sentiment_lab.data.readers.tables import read_table

    read: Callable[[], Iterator[Batch]] = partial(read_table, path, options)
    if path.is_fifo():  # it can be read only once
        read = list(read()).__iter__
    batches = read()
    if (first := next(batches, None)) is None:
        raise UserError(f"{path} holds no rows. Check that it is the right one.")
    columns = Columns([first], str(path), options)
    text = columns.text(text or usual(schema.text, columns))
    if len(text) < len(schema.text):
        say(f"The model was trained on {' + '.join(schema.text)}, so its answers may suffer.")
    if len(first.columns) > 1:
        say(f"Reading the text from the column {' + '.join(text)}")
    kinds, rows = _survey(chain([first], batches), text, options)
    return Input(read(), kinds, text, rows)


def _survey(
    batches: Iterable[Batch], text: Sequence[str], options: Options
) -> tuple[dict[str, Kinds], int]:
    kinds: dict[str, Kinds] = {}
    rows, faults, first_fault = 0, 0, ""
    for batch in progress(batches, desc="Checking", unit=" blocks"):
        if not any(name in batch.columns for name in text):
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
    return isinstance(value, int) and abs(value) >= _EXACT_INTEGERS


def _read_stream(stream: BufferedIOBase, options: Options) -> Iterator[Batch]:
    chunks = codecs.iterdecode(iter(partial(stream.read1, BLOCK), b""), options.encoding)
    line, held = 1, ""
    try:
        for chunk in chunks:
            *lines, held = (held + chunk).split("\n")
            for number, text in enumerate([*lines, held], line):
                if len(text) > limits.MAX_TEXT:
                    raise limits.too_long(f"line {number} of standard input")
            if lines:
                yield _lines([text.removesuffix("\r") for text in lines], line)
                line += len(lines)
    except UnicodeError as error:
        line += getattr(error, "object", b"")[: getattr(error, "start", 0)].count(b"\n")
        raise UserError(
            f"Line {line} of standard input is not {options.encoding} text. Name its encoding, "
            f"such as {options.flag('encoding')}=cp1252, gb18030 or utf-16."
        ) from None
    if held:
        yield _lines([held], line)


def _lines(texts: list[str], first: int) -> Batch:
    if first == 1:
        texts[0] = texts[0].removeprefix("\ufeff")
    return Batch({"text": texts}, Places("text ", range(first, first + len(texts))))
