"""From batches of rows to labelled examples, accounting for every row that is left out."""

import shlex
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, compress, count

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data import limits
from sentiment_lab.data.corpus import Split
from sentiment_lab.data.labels import label_key, name_classes, order_classes, tidy
from sentiment_lab.data.readers.batch import Batch, Places
from sentiment_lab.errors import UserError

Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Roles:
    """The columns of one table that are used."""

    text: list[str]
    label: str
    group: str | None = None


class Origins:
    """From a row's id, its number among all rows read, to its place."""

    def __init__(self, places: Sequence[Places]) -> None:
        self.places = places
        self.starts = [0, *accumulate(map(len, places))]

    def __call__(self, row: int) -> str:
        batch = bisect_right(self.starts, row) - 1
        return self.places[batch][row - self.starts[batch]]


@dataclass(frozen=True)
class LabelledRows:
    rows: Split  # all that can be used
    classes: tuple[str, ...]
    skipped: dict[str, Ints]  # the ids of the others, by reason


class Collector:
    """Takes the text, label and group of each batch's rows, so that the batch can be let go."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self._places: list[Places] = []
        self._spellings: dict[str, int] = defaultdict(count().__next__)
        self._codes: list[Ints] = []
        self._groups: list[Ints] = []
        self._faults: dict[int, str] = {}
        self._roles: list[Roles] = []

    def add(self, batch: Batch, roles: Roles) -> None:
        first = len(self.texts)
        texts, labels = batch.texts(roles.text), batch.strings(roles.label)
        if max(map(len, texts)) > limits.MAX_TEXT:
            raise limits.too_long(batch.places[texts.index(max(texts, key=len))])
        self._codes.append(np.fromiter(map(self._spellings.__getitem__, labels), np.int64))
        if len(self._spellings) > 20 * limits.MAX_CLASSES:
            raise _not_classes(roles.label, len(self._spellings))
        self._faults |= {first + row: fault for row, fault in batch.faults.items()}
        if roles.label in self._spellings:  # joined files repeat their header
            header = ("\n".join(roles.text), roles.label)
            again = (row == header for row in zip(texts, labels, strict=True))
            self._faults |= dict.fromkeys(compress(count(first), again), "repeated header")
        groups = np.arange(first, first + len(batch))  # a row without a group stands alone
        if roles.group:
            cells = batch.strings(roles.group)
            keys = {cell: hash(key) for cell in set(cells) if (key := label_key(cell))}
            groups[:] = list(map(keys.get, cells, groups.tolist()))
        self._groups.append(groups)
        self._places.append(batch.places)
        self._roles.append(roles)
        self.texts += texts

    def finish(
        self, label_map: Mapping[str, str], known: Mapping[str, str], positive: str
    ) -> LabelledRows:
        codes, spellings = np.concatenate(self._codes), list(self._spellings)
        usable = np.ones(len(codes), bool)
        skipped: dict[str, Ints] = {}

        def skip(reason: str, rows: NDArray[np.bool_]) -> None:
            if len(ids := np.flatnonzero(rows & usable)):
                skipped[reason] = ids
                usable[ids] = False

        for reason in dict.fromkeys(self._faults.values()):
            rows = [row for row, fault in self._faults.items() if fault == reason]
            skip(reason, np.bincount(rows, minlength=len(codes)) > 0)
        skip("no text", ~np.fromiter(map(bool, self.texts), bool, len(codes)))
        skip("no label", np.array([not tidy(label) for label in spellings])[codes])
        counts = np.bincount(codes[usable], minlength=len(spellings)).tolist()
        used = {label: rows for label, rows in zip(spellings, counts, strict=True) if rows}
        names = name_classes(used, label_map, known) if used else {}
        skip("dropped by label_map", np.array([not names.get(name) for name in spellings])[codes])

        origin = Origins(self._places)
        if not usable.any():
            reasons = ", ".join(f"{len(ids):,} with {why}" for why, ids in skipped.items())
            raise UserError(
                f"No row can be used, from {origin(0)} on: {reasons}. Check dataset.text_column "
                f"(now {', '.join(self._roles[0].text)}) and dataset.label_column "
                f"(now {self._roles[0].label})."
            )
        found = set(filter(None, names.values()))
        if len(found) > min(limits.MAX_CLASSES, max(usable.sum() / 2, 5)):
            raise _not_classes(self._roles[0].label, len(found))
        classes = order_classes(list(found), positive)
        numbers = {name: number for number, name in enumerate(classes)}
        labels = np.array([numbers.get(names.get(label, ""), -1) for label in spellings])[codes]
        ids = np.flatnonzero(usable)
        texts = list(compress(self.texts, usable.tolist())) if skipped else self.texts
        grouped = any(roles.group for roles in self._roles)
        groups = np.concatenate(self._groups)[ids] if grouped else None
        return LabelledRows(Split(texts, labels[ids], ids, origin, groups=groups), classes, skipped)


def _not_classes(column: str, values: int) -> UserError:
    return UserError(
        f"The label column '{column}' has {values:,} or more different values, so it looks like an "
        f"id or a measurement. The limit is {limits.MAX_CLASSES:,} classes, each with several "
        "rows. Choose another with dataset.label_column, or merge them with dataset.label_map."
    )


def check_classes(examples: LabelledRows, train: Ints, column: str) -> None:
    """Refuse classes that cannot be both learned, from the `train` rows, and scored."""
    rows, classes = examples.rows, examples.classes
    if len(classes) < 2:
        raise UserError(
            f"Every row has the label '{classes[0]}' (column '{column}'), and a classifier needs "
            "two classes. Check dataset.label_column and dataset.label_map."
        )
    counts = np.bincount(rows.targets)
    trained = np.bincount(rows.targets[train], minlength=len(classes))
    stray = np.flatnonzero((counts == 1) | (trained == 0))[:10]
    faults = [
        f"The label '{classes[label]}' of column '{column}' "
        f"{'has only one row' if counts[label] == 1 else 'has no row in train'} "
        f"(see {rows.origin(rows.ids[np.argmax(rows.targets == label)])})."
        for label in stray
    ]
    if faults:
        entries = ",".join(f"{classes[label]}:null" for label in stray)
        raise UserError(
            "\n".join(faults) + "\nSuch a label cannot be both learned and scored. Correct it, or "
            f"drop it with {shlex.quote(f'dataset.label_map={{{entries}}}')}; if you have a "
            "label_map already, add to that one."
        )
