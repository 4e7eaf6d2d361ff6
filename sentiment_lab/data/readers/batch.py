"""A run of rows from any file or folder, with all their columns."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

BATCH_ROWS = 16_384
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Options:
    """How to read a file. None means: as the file itself shows."""

    encoding: str = "utf-8"
    delimiter: str | None = None
    header: bool | None = None
    sheet: str | None = None
    wanted: tuple[str, ...] = ()  # columns that the user named, which give away the header row
    prefix: str = "dataset."  # how messages spell a setting: "dataset." or "--"

    def flag(self, key: str) -> str:
        return self.prefix + (key.replace("_", "-") if self.prefix == "--" else key)


@dataclass(frozen=True)
class Places:
    """Where each row is: `reviews.csv:` and a line, or `pos/` and a file's name."""

    prefix: str
    rows: NDArray[np.int64] | Sequence[int] | Sequence[str]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, position: int) -> str:
        return as_text(f"{self.prefix}{self.rows[position]}")


@dataclass(frozen=True)
class Batch:
    columns: dict[str, Any]  # lists or Arrow arrays, holding the values as the file has them
    places: Places
    faults: dict[int, str] = field(default_factory=dict)  # why a row cannot be trained on

    def __len__(self) -> int:
        return len(self.places)

    def values(self, name: str, step: int = 1) -> list[Any]:
        """Every `step`th value of a column. A JSON key that no row here has is all None."""
        column = self.columns[name] if name in self.columns else [None] * len(self)
        if isinstance(column, list):
            return column[::step]
        if step > 1:  # Arrow's own stepping imports pandas
            return [column[row].as_py() for row in range(0, len(column), step)]
        return column.to_pylist()

    def strings(self, name: str, step: int = 1) -> list[str]:
        column = self.columns.get(name)
        if getattr(column, "type", None) == "string" and not column.null_count:  # type: ignore[union-attr]
            return self.values(name, step)
        return list(map(as_text, self.values(name, step)))

    def texts(self, names: Sequence[str]) -> list[str]:
        """One text per row, blank or not: the named columns, each on a line of its own."""
        parts = [map(str.strip, self.strings(name)) for name in names]
        if len(parts) == 1:
            return list(parts[0])
        return ["\n".join(filter(None, cells)) for cells in zip(*parts, strict=True)]


def as_text(value: Any) -> str:
    """A cell as its author would have typed it, in characters that UTF-8 can hold."""
    if isinstance(value, str):
        if not value.isascii():
            try:
                value.encode()
            except UnicodeEncodeError:
                return _SURROGATE.sub("\ufffd", value)
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | dict):
        return as_text(json.dumps(value, ensure_ascii=False, default=str))
    return str(value)


def transpose(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> dict[str, Any]:
    return {name: [row[position] for row in rows] for position, name in enumerate(names)}
