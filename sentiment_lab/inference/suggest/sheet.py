"""The columns of a sheet, named so that training reads it beside the run's own files."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.duplicates import text_hashes
from sentiment_lab.data.labels import HIDDEN, label_key
from sentiment_lab.data.names import SUGGESTED, column_key, is_label_name
from sentiment_lab.data.readers.batch import Batch, Places
from sentiment_lab.data.readers.cells import as_flag, as_text, labels_in
from sentiment_lab.data.readers.columns import Columns
from sentiment_lab.data.readers.options import NONE, Options, listed
from sentiment_lab.data.readers.tables import read_table
from sentiment_lab.data.roles import SHEET_LABEL, SHEET_TEXT, choose_roles
from sentiment_lab.errors import UserError
from sentiment_lab.inference.inputs import Input
from sentiment_lab.inference.model import Model
from sentiment_lab.inference.outputs import Table
from sentiment_lab.inference.suggest.choice import Row

_SEPARATOR = ","  # between the labels of a row, if the run's own data had lists


@dataclass(frozen=True)
class Sheet:
    """Lays out some rows of `source` for labelling."""

    model: Model
    source: Input
    filled: list[str]  # the columns or paths of `source` in which some rows may have labels

    @classmethod
    def of(cls, model: Model, source: Input, label_column: str | None = None) -> Self:
        """`label_column` is where the input has labels, or "none". By default, as in training."""
        if label_column:
            wanted = [] if label_column == NONE else [label_column]
            if len(found := _present(wanted, source)) < len(wanted):
                raise UserError(
                    f"The input has no column '{label_column}' (--label-column). "
                    f"Its columns are: {', '.join(source.columns)}."
                )
            return cls(model, source, found)
        called = list(filter(is_label_name, source.columns))
        found = _present(listed(model.schema.label), source) or called
        return cls(model, source, [name for name in found if name not in source.text])

    @property
    def labels(self) -> list[str]:
        """The columns to fill in."""
        return _named(listed(self.model.schema.label)) or [SHEET_LABEL]

    @property
    def settings(self) -> dict[str, Any]:
        """The `dataset.*` settings that the filled sheet needs, beyond those of the run."""
        schema = self.model.schema
        if not self._takes_several:
            return {}
        typed = len(self.labels) == 1 and not schema.label_separator
        return {"multilabel": True} | ({"label_separator": _SEPARATOR} if typed else {})

    @property
    def instructions(self) -> str:
        """How to fill it in."""
        columns, names = ", ".join(self.labels), ", ".join(self.model.labels)
        if len(self.labels) > 1:
            none = " If none does, put 0 in any of them." if self._takes_several else ""
            return f"In the columns {columns}, put 1 where that label applies.{none}"
        if not self._takes_several:
            return f"Fill in the column {columns} with: {names}"
        separator, some = self.model.schema.label_separator or _SEPARATOR, self.model.labels[:2]
        example = as_text(list(some)) if separator == NONE else separator.join(some)
        return (
            f"Fill in the column {columns} with all the labels that apply, as in {example}, "
            f"or with [] if none does: {names}"
        )

    @property
    def _takes_several(self) -> bool:
        """Whether the model's answer for a text is a flag for each label."""
        return self.model.task.decide(np.empty((0, len(self.model.labels)))).ndim > 1

    def labelled(self) -> NDArray[np.int64]:
        """The `text_hashes` of the input's rows that have a label."""
        hashes = [np.empty(0, np.int64)]
        for batch in self.source.batches if self.filled else ():
            columns = [batch.strings(name) for name in self.filled]
            counted = set(filter(self._is_label, set[str]().union(*columns)))
            flags = (not counted.isdisjoint(row) for row in zip(*columns, strict=True))
            hashes.append(text_hashes(list(compress(batch.texts(self.source.text), flags))))
        return np.concatenate(hashes)

    def table(self, rows: Sequence[Row]) -> Table:
        """The rows with all their columns, how each was chosen, and the empty label."""
        blank = [None] * len(rows)
        own = {SUGGESTED: [row.kind for row in rows], **dict.fromkeys(self.labels, blank)}
        table = self._with(rows, own)
        if self._read_back(table) != [row.text for row in rows]:
            first, *others = _named(self.model.schema.text) or [SHEET_TEXT]
            texts = {first: [row.text for row in rows], **dict.fromkeys(others, blank)}
            table = self._with(rows, texts | own)
        return table

    def _with(self, rows: Sequence[Row], own: dict[str, Any]) -> Table:
        """The input's columns and then our `own`. One of its that is in their way is renamed."""
        cells, kinds = {}, {}
        taken = set(map(column_key, own))
        for name, kind in self.source.columns.items():
            clashes = column_key(name) in taken
            if not (clashes and name in (*self.filled, SUGGESTED)):  # else it has nothing to keep
                shown = f"{name}_in_input" if clashes else name
                cells[shown], kinds[shown] = [row.cells.get(name) for row in rows], kind
        batch = Batch(cells | own, Places("row ", range(len(rows))))
        return Table(kinds | {name: {str} for name in own}, [batch], len(rows), "to label")

    def _read_back(self, table: Table) -> list[str] | None:
        """The texts that training would find there."""
        [batch], schema = table.batches, self.model.schema
        options = Options(text_column=schema.text, label_column=self.labels)
        with suppress(UserError):
            return batch.texts(choose_roles(Columns([batch], "", options)).text)
        return None

    def _is_label(self, cell: str) -> bool:
        schema = self.model.schema
        if schema.multilabel and cell.strip() == "[]":
            return True
        if isinstance(schema.label, list) and as_flag(cell) is False:
            return False
        known = map(label_key, [*self.model.labels, *schema.label_map])
        return labels_in(cell) != () and (label_key(cell) != HIDDEN or HIDDEN in known)


def holds_work(path: Path, labels: Sequence[str], encoding: str) -> bool:
    """Whether a file is anything but empty, or a sheet in which nobody has filled in `labels`."""
    try:
        return any(
            SUGGESTED not in batch.columns or any(batch.texts(labels))
            for batch in read_table(path, Options(encoding=encoding))
        )
    except UserError:
        return path.stat().st_size > 0


def _named(columns: Sequence[str]) -> list[str]:
    """The columns, unless they are known only by their numbers."""
    return list(columns) if all(name and not name.isdecimal() for name in columns) else []


def _present(wanted: Sequence[str], source: Input) -> list[str]:
    """Those that the input has, as it spells them, or dotted paths into its columns."""
    spelled = {column_key(name): name for name in source.columns}
    found = [spelled.get(column_key(name), name) for name in wanted if name]
    return [name for name in found if {name, name.partition(".")[0]} & source.columns.keys()]
