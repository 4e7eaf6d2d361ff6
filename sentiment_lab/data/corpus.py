"""Labelled texts, split and ready to learn from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.cache import digest, digest_arrays, digest_texts
from sentiment_lab.data.duplicates import copy_keys, first_equal, occurs_in, text_hashes
from sentiment_lab.data.schema import InputSchema


def _no_rows() -> NDArray[np.int64]:
    return np.empty(0, np.int64)


@dataclass(frozen=True)
class Split:
    """Labelled rows."""

    texts: list[str]
    # A position among the label names, or a row of shares of them. If multi-label, of booleans.
    targets: NDArray[Any]
    ids: NDArray[np.int64]  # one per row of the source, whichever split it falls in
    origin: Callable[[int], str]  # from an id to the row's place, such as "reviews.csv:17"
    # Equal for copies and near-copies; computed unless given.
    keys: NDArray[np.int64] = field(default_factory=_no_rows, repr=False)
    groups: NDArray[np.int64] | None = field(default=None, repr=False)  # by dataset.group_column
    columns: dict[str, list[Any]] = field(default_factory=dict, repr=False)  # others, by name

    def __post_init__(self) -> None:
        if len(self.keys) != len(self.texts):
            object.__setattr__(self, "keys", copy_keys(self.texts))

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: NDArray[np.int64]) -> "Split":
        """The rows at these positions."""
        positions = rows.tolist()
        return Split(
            list(map(self.texts.__getitem__, positions)),
            self.targets[rows],
            self.ids[rows],
            self.origin,
            self.keys[rows],
            None if self.groups is None else self.groups[rows],
            {name: [cells[at] for at in positions] for name, cells in self.columns.items()},
        )

    def none(self) -> "Split":
        """A split of this kind without a row."""
        return self.take(_no_rows())

    @cached_property
    def copies(self) -> NDArray[np.int64]:
        """For each row, the id of the first here that is a copy or near-copy of it, or its own."""
        return self.ids[first_equal(self.keys)]

    @cached_property
    def hashes(self) -> NDArray[np.int64]:
        """By which its texts, and near-copies of them, can be known again."""
        return text_hashes(self.texts)

    @cached_property
    def fingerprint(self) -> str:
        """Equal only for the same texts with the same labels in the same order."""
        targets = self.targets
        listed = digest_arrays(targets) if targets.dtype == bool else targets.tolist()
        return digest([digest_texts(self.texts), listed])


@dataclass(frozen=True)
class Corpus:
    """All that a fit may use, and the test rows that it may not."""

    name: str
    labels: tuple[str, ...]  # with two classes, the positive one is second
    train: Split
    val: Split
    test: Split
    unlabelled: Callable[[], list[str]] = list  # read only if a learner asks
    schema: InputSchema = field(default_factory=InputSchema)
    drawn: tuple[str, ...] = ()  # the splits that were not supplied
    # The ids of the rows that were read and are in no split.
    skipped: dict[str, NDArray[np.int64]] = field(default_factory=dict)  # by reason
    val_seen: NDArray[np.int64] = field(default_factory=_no_rows)  # they also occur in train
    beyond_limit: int = 0  # how many training rows dataset.limit left out
    # If it is cross-validated, the fold of each row of `train`; `val` and `test` are then empty.
    # A row of fold -1 only ever trains.
    folds: NDArray[np.int64] | None = None
    metric: Literal["accuracy", "macro_f1"] | None = None  # that of its published scores, if any
    descriptions: tuple[str | None, ...] = ()  # one for each label, if any was described
    ratings: tuple[float, ...] | None = None  # each label's value, ascending, if they are ordered
    slice_columns: tuple[str, ...] = ()  # those of the splits' `columns` to break scores down by

    @property
    def multilabel(self) -> bool:
        """Whether a row has any number of labels. Targets are then (rows, labels) booleans."""
        return self.train.targets.dtype == bool

    def labelled(self) -> Split:
        """The rows of all three splits, in the order of the source."""
        parts = self.train, self.val, self.test

        def joined(name: str) -> Any:
            return np.concatenate([getattr(part, name) for part in parts])

        rows = Split(
            [text for part in parts for text in part.texts],
            joined("targets"),
            joined("ids"),
            self.train.origin,
            joined("keys"),
            None if self.train.groups is None else joined("groups"),
            {n: [cell for part in parts for cell in part.columns[n]] for n in self.train.columns},
        )
        return rows.take(np.argsort(rows.ids))

    def scored(self, split: str) -> Split:
        """The rows behind "train", "val" or "test". In folds, a row serves as all three."""
        if self.folds is None or split == "train":
            return getattr(self, split)
        return self.train.take(np.flatnonzero(self.folds >= 0))

    @cached_property
    def test_seen(self) -> NDArray[np.bool_]:
        """For each test row, whether train has it too, or a near-copy."""
        return occurs_in(self.test.keys, self.train.keys)
