"""From batches of rows to labelled examples, accounting for every row that is left out."""

import sys
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, compress, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data import limits, names
from sentiment_lab.data.corpus import Split
from sentiment_lab.data.duplicates import copy_keys
from sentiment_lab.data.grouping import Grouping
from sentiment_lab.data.labels import (
    UnknownLabels,
    find_separator,
    label_key,
    order_classes,
    positive_last,
    tidy,
)
from sentiment_lab.data.picked import left_blank, picked_in
from sentiment_lab.data.readers.batch import Batch, Places
from sentiment_lab.data.readers.cells import as_flag, is_missing, labels_flagged, labels_in
from sentiment_lab.data.readers.options import NONE, Options, listed
from sentiment_lab.data.roles import Roles, matching
from sentiment_lab.data.targets import has_label, label_counts
from sentiment_lab.errors import UserError

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
# From each label as typed, with its number of rows, to its class; "" drops the label.
Naming = Callable[[Mapping[str, int]], Mapping[str, str]]

NO_LABEL = "no label"
DROPPED = "dropped by label_map"
_SEVERAL = "several labels"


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
    """The rows that have a text and a label, and an account of the others."""

    rows: Split  # for multi-label data, a target is a row of flags, one for each class
    classes: tuple[str, ...]
    skipped: dict[str, Ints]  # the ids of the others, by reason
    unlabelled: list[str] = field(default_factory=list)  # the texts of those with no label
    unused: list[str] = field(default_factory=list)  # and of those whose labels give no one class
    class_of: Mapping[str, str] = field(default_factory=dict)  # for each label as typed
    label_map: Mapping[str, str] = field(default_factory=dict)  # the setting that led to that
    listed: Mapping[str, str | None] = field(default_factory=dict)  # dataset.classes, described


class Collector:
    """Takes the text, labels and group of each batch's rows, so that the batch can be let go."""

    def __init__(self, options: Options, keep_texts: bool = True) -> None:
        """Without `keep_texts`, each text gives way to a mark, and no rows count as copies."""
        self.options, self.keep_texts = options, keep_texts
        self.texts: list[str] = []
        self._places: list[Places] = []
        self._titles: list[Places] = []
        self._sets: dict[tuple[str, ...], int] = defaultdict(count().__next__)  # of labels
        self._spellings: set[str] = set()
        self._codes: list[Ints] = []  # each row's set
        self._groups: list[Ints] = []
        self._picked: list[Mask] = []
        self._slices: dict[str, list[str]] = defaultdict(list)
        self._left_out: dict[str, list[Ints]] = defaultdict(list)
        self._roles: list[Roles] = []

    def add(self, batch: Batch, roles: Roles) -> None:
        """Take a batch's rows. Their ids follow those of the last batch."""
        ids = np.arange(len(self.texts), len(self.texts) + len(batch))
        texts = batch.texts(roles.text)
        if max(map(len, texts)) > limits.MAX_TEXT:
            raise limits.too_long(batch.places[texts.index(max(texts, key=len))])
        cells, labels = self._labels(batch, roles.label)
        for reason in dict.fromkeys(batch.faults.values()):
            self.skip(reason, ids[[row for row, why in batch.faults.items() if why == reason]])
        self.skip("repeated header", ids[_header_rows(texts, cells, list(labels), roles)])
        if roles.where:
            self.skip("not matching where", ids[~matching(batch, roles.where)])
        if None in labels.values():
            self.skip("unreadable label", ids[[labels[cell] is None for cell in cells]])
        if () in labels.values():  # `nan` is a text like any other, unless its label is missing too
            rows = zip(texts, cells, strict=True)
            texts = ["" if labels[c] == () and is_missing(text) else text for text, c in rows]
        self.skip(NO_LABEL, ids[left_blank(batch, listed(roles.label))])
        codes = {cell: self._sets[found or ()] for cell, found in labels.items()}
        self._codes.append(np.fromiter(map(codes.__getitem__, cells), np.int64, len(cells)))
        self._spellings.update(*filter(None, labels.values()))
        if len(self._spellings) > 20 * limits.MAX_CLASSES:
            raise self._not_classes(roles, len(self._spellings))
        self._groups.append(_groups(batch, roles.group, ids))
        self._picked.append(picked_in(batch))
        for entry, column in roles.slices.items():
            self._slices[entry] += map(sys.intern, batch.strings(column))
        self._places.append(batch.places)
        self._titles += filter(None, [batch.titles])
        self._roles.append(roles)
        self.texts += texts if self.keep_texts else [text and "…" for text in texts]

    def skip(self, reason: str, ids: Ints) -> None:
        """Leave these rows out. A row counts under the first reason that it is given."""
        if len(ids):
            self._left_out[reason].append(ids)

    def labels_of(self, rows: Mask) -> set[str]:
        """The `label_key` of every label that these rows have."""
        sets, codes = list(self._sets), np.concatenate(self._codes)[rows]
        used = np.flatnonzero(np.bincount(codes)).tolist()
        return {label_key(label) for code in used for label in sets[code]}

    def finish(self, naming: Naming, positive: str = "", given: Sequence[str] = ()) -> LabelledRows:
        """The rows that can be used, with their labels turned into classes by `naming`.

        If the classes are `given`, they keep their order, and no row need have a label.
        """
        codes = np.concatenate(self._codes)
        usable = np.ones(len(codes), bool)
        skipped: dict[str, Ints] = {}
        origin = Origins([*self._places, *self._titles])

        def skip(reason: str, rows: Mask) -> None:
            if len(ids := np.flatnonzero(rows & usable)):
                skipped[reason] = np.union1d(skipped[reason], ids) if reason in skipped else ids
                usable[ids] = False

        for reason, parts in self._left_out.items():
            skip(reason, np.bincount(np.concatenate(parts), minlength=len(codes)) > 0)
        skip("no text", ~np.fromiter(map(bool, self.texts), bool, len(codes)))
        try:
            class_of = self._name(codes[usable], naming)
        except UnknownLabels as error:
            unknown = set(error.labels)
            stray = np.array([not unknown.isdisjoint(found) for found in self._sets])[codes]
            raise UserError(f"{origin(int((stray & usable).argmax()))}: {error}") from None
        typed = np.array(list(map(len, self._sets)))[codes]
        sets = [{class_of.get(label, "") for label in found} - {""} for found in self._sets]
        sizes = np.array(list(map(len, sets)))[codes]
        skip(DROPPED, (sizes == 0) & (typed > 0))
        multilabel = self._is_multilabel(usable & (sizes > 1), usable & (sizes == 0), origin)
        if not multilabel:
            skip(NO_LABEL, sizes == 0)
            skip(_SEVERAL, sizes > 1)
        if self._titles:  # numbered after the rows, whose ids thus do not depend on a title
            skipped["above the header"] = np.arange(len(codes), origin.starts[-1])

        ids = np.flatnonzero(usable)
        used = np.flatnonzero(np.bincount(codes[ids])).tolist()
        found = set[str]().union(*(sets[code] for code in used))
        if not found and not (given and NO_LABEL in skipped):
            raise self._nothing_left(skipped, origin)
        if not given and len(found) > min(limits.MAX_CLASSES, max(sizes[ids].sum() / 2, 5)):
            raise self._not_classes(self._roles[0], len(found))
        classes = positive_last(given, positive) if given else order_classes(found, positive)
        targets = _targets(sets, classes, multilabel)[codes[ids]]
        texts = list(compress(self.texts, usable.tolist())) if skipped else self.texts
        grouped = any(roles.group for roles in self._roles)
        groups = np.concatenate(self._groups)[ids] if grouped else None
        unlabelled = [self.texts[row] for row in skipped.get(NO_LABEL, []) if self.texts[row]]
        unused = [self.texts[row] for why in (DROPPED, _SEVERAL) for row in skipped.get(why, [])]
        columns = {
            entry: Grouping.parse(entry).fit(cells).values(list(compress(cells, usable)))
            for entry, cells in self._slices.items()
        }
        if (picked := np.concatenate(self._picked)[ids]).any():
            others = columns.get(names.SUGGESTED, "")  # it may be a slice column too
            columns[names.SUGGESTED] = np.where(picked, names.PICKED, others).tolist()
        keys = copy_keys(texts) if self.keep_texts else ids
        rows = Split(texts, targets, ids, origin, keys, groups, columns)
        return LabelledRows(rows, classes, skipped, unlabelled, unused, class_of)

    def _labels(
        self, batch: Batch, column: str | list[str]
    ) -> tuple[list[Any], dict[Any, tuple[str, ...] | None]]:
        """Each row's cell or cells, and the labels in each different one."""
        if isinstance(column, list):
            rows = list(zip(*map(batch.strings, column), strict=True))
            return rows, {row: labels_flagged(row, column) for row in dict.fromkeys(rows)}
        separator = None if self.options.label_separator == NONE else self.options.label_separator
        cells = batch.strings(column) if column else [""] * len(batch)
        labels = {cell: labels_in(cell, separator) for cell in dict.fromkeys(cells)}
        if width := _vector_width(labels.values()):
            advice = (
                f"The column '{column}' holds lists of {width} zeros and ones, which may be votes "
                "or may each stand for a label. If they do, read them as columns, and name those "
                f"with {self.options.flag('label_map')}"
            )
            places = [f"{column}.{at}" for at in range(width)]
            raise UserError(self.options.advise(advice, "label_column", places))
        return cells, labels

    def _name(self, codes: Ints, naming: Naming) -> Mapping[str, str]:
        counts: Counter[str] = Counter()
        for found, rows in zip(self._sets, np.bincount(codes).tolist(), strict=False):
            counts.update(dict.fromkeys(found if rows else (), rows))
        if not counts:
            return {}
        if self.options.label_separator is None and (joined := find_separator(counts)):
            raise UserError(
                f"The label '{joined[1]}' looks like several labels in one cell. "
                + self.options.advise("Cut such cells", "label_separator", joined[0])
                + self.options.advise("\nOr keep each as one label", "label_separator", NONE)
            )
        return naming(counts)

    def _is_multilabel(self, several: Mask, none: Mask, origin: Origins) -> bool:
        if self.options.multilabel is not None:
            return self.options.multilabel
        if several.any() and none.any():
            yes = "If a row with none is a text to which no label applies"
            no = "\nIf it is unlabelled, and the rows with several are to be skipped"
            raise UserError(
                f"Some rows have several labels ({several.sum():,}, such as "
                f"{origin(int(several.argmax()))}) and some have none ({none.sum():,}, such as "
                f"{origin(int(none.argmax()))}). "
                + self.options.advise(yes, "multilabel", True)
                + self.options.advise(no, "multilabel", False)
            )
        return bool(several.any())

    def _nothing_left(self, skipped: dict[str, Ints], origin: Origins) -> UserError:
        roles, flag = self._roles[0], self.options.flag
        reasons = "; ".join(f"{why} ({len(ids):,})" for why, ids in skipped.items()) or NO_LABEL
        check = [
            f"{flag('text_column')} (now {', '.join(roles.text)})",
            f"{flag('label_column')} (now {', '.join(listed(roles.label))})",
            *([flag("where")] if roles.where else []),
        ]
        remedy = f"Check {' and '.join(check)}."
        if DROPPED in skipped:
            remedy = f"{flag('label_map')} drops every row that has a label."
        elif NO_LABEL in skipped:
            remedy = self.options.without_labels + remedy
        return UserError(f"No row can be used, from {origin(0)} on: {reasons}. {remedy}")

    def _not_classes(self, roles: Roles, values: int) -> UserError:
        flag = self.options.flag
        return UserError(
            f"The label column '{', '.join(listed(roles.label))}' has {values:,} or more different "
            f"values, so it looks like an id or a measurement. The limit is {limits.MAX_CLASSES:,} "
            f"classes, each with several rows. Choose another with {flag('label_column')}, merge "
            f"them with {flag('label_map')}, or cut its cells with {flag('label_separator')}."
        )


def _header_rows(texts: list[str], cells: list[Any], values: list[Any], roles: Roles) -> list[int]:
    """The rows that are a header, as sorting a file or joining two leaves among the data."""
    key = names.column_key
    if not isinstance(roles.label, str):
        return []

    def is_name(cell: str, column: str) -> bool:
        if len(cell) > len(column) + 40:
            return False
        return key(cell) == key(column) or names.COLUMN_NAMES.issuperset(names.words(cell))

    suspects = {cell for cell in values if cell and is_name(cell, roles.label)}
    rows = compress(count(), map(suspects.__contains__, cells)) if suspects else ()
    return [row for row in rows if is_name(texts[row], " ".join(roles.text))]


def _vector_width(cells: Iterable[tuple[str, ...] | None]) -> int:
    """The length of the cells, if they are one-hot or multi-hot vectors and not labels; else 0."""
    vectors = list(filter(None, cells))
    if len(vectors) < 2 or len(widths := set(map(len, vectors))) > 1 or widths == {1}:
        return 0
    return widths.pop() if all(as_flag(v) is not None for v in set().union(*vectors)) else 0


def _groups(batch: Batch, column: str | None, ids: Ints) -> Ints:
    """A number for each row's group. A row without one stands alone."""
    if not column:
        return ids
    cells = batch.strings(column)
    keys = {cell: hash(key) for cell in set(cells) if (key := label_key(cell))}
    return np.array(list(map(keys.get, cells, ids.tolist())))


def _targets(sets: list[set[str]], classes: Sequence[str], multilabel: bool) -> NDArray[Any]:
    """The target for each set of classes."""
    numbers = {name: number for number, name in enumerate(classes)}
    if not multilabel:
        return np.array([numbers.get(min(found, default=""), -1) for found in sets])
    flags = np.zeros((len(sets), len(classes)), bool)
    for row, found in zip(flags, sets, strict=True):
        row[[numbers[name] for name in found if name in numbers]] = True
    return flags


def check_classes(examples: LabelledRows, train: Ints, column: str | list[str]) -> None:
    """Refuse classes that cannot be both learned, from the `train` rows, and scored."""
    rows, classes, column = examples.rows, examples.classes, ", ".join(listed(column))
    counts = label_counts(rows.targets, len(classes))
    if not counts.all():
        absent = list(compress(classes, counts == 0))
        raise UserError(
            f"No row has the label {', '.join(map(repr, absent))} (column '{column}'), which "
            "dataset.classes lists. Label two or more texts for each class."
            + _advise_classes(examples, absent, " Or leave it out")
        )
    if (rows.targets == rows.targets[0]).all():
        raise UserError(
            f"Every row has the label {' and '.join(map(repr, classes))} (column '{column}'), and "
            "a classifier needs two classes. Check dataset.label_column and dataset.label_map."
        )
    if len(classes) < 2:
        raise UserError(
            f"'{classes[0]}' is the only label (column '{column}'), and multi-label data needs "
            "two. Give the other rows a label of their own, and leave out dataset.multilabel."
        )
    trained = label_counts(rows.targets[train], len(classes))
    stray = np.flatnonzero((counts == 1) | (trained == 0))
    faults = [
        f"The label '{classes[label]}' of column '{column}' "
        f"{'has only one row' if counts[label] == 1 else 'has no row in train'} "
        f"(see {rows.origin(rows.ids[has_label(rows.targets, label).argmax()])})."
        for label in stray[:10]
    ]
    if faults:
        unwanted = {classes[label] for label in stray}
        typed = [label for label, name in examples.class_of.items() if name in unwanted]
        dropped = {**examples.label_map, **dict.fromkeys(map(tidy, typed or sorted(unwanted)))}
        raise UserError(
            "\n".join(faults)
            + "\nSuch a label cannot be both learned and scored. "
            + Options().advise("Correct it, or drop it", "label_map", dropped)
            + _advise_classes(examples, unwanted, "\nIt must then leave the classes too")
        )


def _advise_classes(examples: LabelledRows, unwanted: Collection[str], advice: str) -> str:
    """How to list the classes without the `unwanted` ones, if enough are left."""
    kept = {name: text for name, text in examples.listed.items() if name not in unwanted}
    if len(kept) < 2:
        return ""
    return Options().advise(advice, "classes", kept if any(kept.values()) else list(kept))
