"""A run of rows from any file or folder, with all their columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.readers.cells import as_text, follow

BATCH_ROWS = 16_384


@dataclass(frozen=True)
class Places:
    """Where each row is: `reviews.csv:` and a line, or `pos/` and a file's name."""

    prefix: str
    rows: NDArray[np.int64] | Sequence[int] | Sequence[str]
    # Where a spreadsheet shows each: it takes one row for a cell of several lines.
    sheet_rows: NDArray[np.int64] | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, position: int) -> str:
        place = as_text(f"{self.prefix}{self.rows[position]}")
        if self.sheet_rows is None or self.sheet_rows[position] == self.rows[position]:
            return place
        return f"{place} (line; spreadsheet row {self.sheet_rows[position]})"


@dataclass(frozen=True)
class Batch:
    """Neighbouring rows of one table, column by column."""

    columns: dict[str, Any]  # lists or Arrow arrays, holding the values as the file has them
    places: Places
    faults: dict[int, str] = field(default_factory=dict)  # why a row cannot be trained on
    titles: Places | None = None  # the lines above the header that are no rows

    def __len__(self) -> int:
        return len(self.places)

    def column_of(self, name: str) -> str | None:
        """The column of that name, or the one in which that dotted path starts."""
        while name and name not in self.columns:
            name = name.rpartition(".")[0]
        return name if name in self.columns else None

    def values(self, name: str, step: int = 1) -> list[Any]:
        """Every `step`th value of a column or dotted path; None in the rows that lack it."""
        if (start := self.column_of(name)) is None:
            return [None] * len(range(0, len(self), step))
        if start != name:
            steps = name[len(start) + 1 :].split(".")
            return [follow(value, steps) for value in self.values(start, step)]
        column = self.columns[name]
        if isinstance(column, list):
            return column[::step]
        if step > 1:  # Arrow's own stepping imports pandas
            return [column[row].as_py() for row in range(0, len(column), step)]
        return column.to_pylist()

    def strings(self, name: str, step: int = 1) -> list[str]:
        """The same values as text."""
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

    def take(self, rows: Sequence[int]) -> "Batch":
        """The rows at these positions, which ascend."""
        columns = {}
        run = slice(rows[0], rows[-1] + 1) if rows else slice(0)
        for name, column in self.columns.items():
            if len(range(len(self))[run]) == len(rows):  # Arrow's `take` imports pandas
                columns[name] = column[run]
            elif isinstance(column, list):
                columns[name] = [column[row] for row in rows]
            else:
                columns[name] = column.take(np.array(rows, np.int64))
        prefix, numbers, sheet_rows = self.places.prefix, self.places.rows, self.places.sheet_rows
        places = Places(
            prefix, np.asarray(numbers)[rows], None if sheet_rows is None else sheet_rows[rows]
        )
        faults = {new: self.faults[old] for new, old in enumerate(rows) if old in self.faults}
        return Batch(columns, places, faults, self.titles)


def transpose(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> dict[str, Any]:
    """Rows of cells as named columns."""
    return {name: [row[position] for row in rows] for position, name in enumerate(names)}
