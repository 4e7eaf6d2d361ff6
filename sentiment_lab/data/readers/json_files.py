"""JSON and JSON lines."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from sentiment_lab.data import limits
from sentiment_lab.data.names import polarity
from sentiment_lab.data.readers.batch import Batch, Places
from sentiment_lab.data.readers.cells import as_text
from sentiment_lab.data.readers.decoding import read_blocks
from sentiment_lab.data.readers.lines import numbered_lines
from sentiment_lab.data.readers.options import Options
from sentiment_lab.errors import UserError


def read_json(path: Path, options: Options, source: str) -> Iterator[Batch]:
    """One value per line or one in all, whichever the file holds: its suffix often misleads."""
    blocks = map(bytes.decode, read_blocks(path, options, json=True))
    start = "".join(islice(blocks, 2))
    seen = set[str]()
    if not _one_value_per_line(start):
        records = _records(_parse("".join(chain([start], blocks)), path, 1), path)
        yield _batch(records, Places(f"{source}#", range(1, len(records) + 1)), seen)
        return
    for places, lines in numbered_lines(read_blocks(path, options), source):
        first = int(places.rows[0])
        filled = {first + at: line for at, line in enumerate(lines) if line.strip()}
        records = [_parse(line, path, number) for number, line in filled.items()]
        yield _batch(records, Places(places.prefix, np.array(list(filled))), seen)


def _one_value_per_line(start: str) -> bool:
    first, _, rest = start.lstrip().partition("\n")
    if not rest.strip():
        return not first
    try:
        json.loads(first, strict=False)
    except (ValueError, RecursionError):
        return False
    return True


def _parse(text: str, path: Path, line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        raise UserError(
            f"Line {line} of {path} is not valid JSON ({getattr(error, 'msg', error)}). "
            "Correct or remove it."
        ) from None


def _records(value: Any, path: Path) -> list[Any]:
    """The rows of a JSON document, in any of the shapes that APIs and pandas write."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return [
            dict(zip(map(str, value["columns"]), row, strict=False))
            if isinstance(row, list)
            else row
            for row in value["data"]
        ]
    lists = {key: item for key, item in value.items() if isinstance(item, list) and item}
    tables = [key for key, item in lists.items() if isinstance(item[0], dict | list)]
    if len(tables) > 1:
        raise UserError(
            f"{path} holds several lists of rows: {', '.join(tables)}. Save each in its own file."
        )
    if tables:
        return lists[tables[0]]
    if lists and len(lists) == len(value):
        if len(set(map(len, lists.values()))) == 1 and all(polarity(key) is None for key in lists):
            return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
        return [{"label": key, "text": text} for key, texts in lists.items() for text in texts]
    if not value or not all(isinstance(item, dict) for item in value.values()):
        return [value]
    first = next(iter(value.values()))
    if all(key.isdigit() for key in first) or len(first) > max(len(value), 20):  # by column
        rows = dict.fromkeys(chain.from_iterable(value.values()))
        return [{name: column.get(row) for name, column in value.items()} for row in rows]
    return list(value.values())


def _batch(records: list[Any], places: Places, seen: set[str]) -> Batch:
    """Records as a batch. `seen` holds the keys of the file so far, and gains theirs."""
    rows = [record if isinstance(record, dict) else _as_object(record) for record in records]
    keys = dict.fromkeys(chain.from_iterable(rows))
    seen.update(keys)
    if len(seen) > limits.MAX_KEYS:
        raise UserError(
            f"The rows up to {places[-1]} have more than {limits.MAX_KEYS:,} different keys. "
            'Save the file as one object per review, such as {"text": ..., "label": ...}.'
        )
    return Batch({as_text(key): [row.get(key) for row in rows] for key in keys}, places)


def _as_object(record: Any) -> dict[str, Any]:
    if isinstance(record, list):
        return {str(number): cell for number, cell in enumerate(record, 1)}
    return {} if record is None else {"text": record}
