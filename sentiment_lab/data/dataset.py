"""The `dataset.*` settings, and the way from them to a corpus."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np

from sentiment_lab.data import splits
from sentiment_lab.data.builtin import BUILTINS
from sentiment_lab.data.collector import Ints, LabelledRows, check_classes
from sentiment_lab.data.corpus import Corpus, Split
from sentiment_lab.data.duplicates import has_copy_among, occurs_in
from sentiment_lab.data.partition import TEST, TRAIN, VAL, can_be_scored, draw_folds, draw_missing
from sentiment_lab.data.source import Contents, Source
from sentiment_lab.data.targets import Targets, label_counts
from sentiment_lab.errors import UserError
from sentiment_lab.settings import Count, Natural, Seed, Share

FEW_ROWS = 400  # with fewer different texts to be scored on, a corpus is cross-validated
FOLDS = 5

_USUAL_SHARE = 0.1


@dataclass(frozen=True)
class Splitting:
    """How to draw the splits that were not supplied."""

    val_share: Share | None = None
    test_share: Share | None = None
    split_seed: Seed = 0
    resplit: bool = False
    cross_validate: bool | None = None
    folds: Count | None = None
    fold: Natural = 0
    limit: Count | None = None

    def __post_init__(self) -> None:
        if self.cross_validate and self._sized:
            raise UserError(
                f"dataset.{self._sized[0]} has no effect with dataset.cross_validate=true, where "
                "every row trains and is scored. Leave one of them out."
            )
        if self.folds == 1:
            raise UserError("dataset.folds=1 leaves nothing to train on. Use 2 or more.")
        if self.fold and not self.folds:
            raise UserError(f"dataset.fold={self.fold} needs dataset.folds, such as 5.")
        if self.folds and self.fold >= self.folds:
            raise UserError(
                f"dataset.fold={self.fold} is out of range: with dataset.folds={self.folds} "
                f"it runs from 0 to {self.folds - 1}."
            )
        if self._val_share + self._test_share >= 1:
            raise UserError(
                f"Validation ({self._val_share:g}) and test ({self._test_share:g}) leave no rows "
                "to train on. Lower dataset.val_share or dataset.test_share."
            )

    def split(self, contents: Contents) -> Corpus:
        """Train, validation and test; or, for few rows, folds; or, for none, the texts alone."""
        examples = contents.labelled
        if not len(examples.rows):
            return _unsplit(contents)
        supplied = np.full_like(contents.supplied, TRAIN) if self.resplit else contents.supplied
        if self._cross_validates(examples, supplied):
            check_classes(examples, np.arange(len(supplied)), contents.schema.label)
            return self._in_folds(contents)
        shares = {"val": self._val_share, "test": self.test_share or _USUAL_SHARE}
        side, drawn = draw_missing(
            examples, supplied, shares, self.split_seed, self.folds, self.fold
        )
        rows = examples.rows
        train, val, test = (np.flatnonzero(side == one) for one in (TRAIN, VAL, TEST))
        check_classes(examples, train, contents.schema.label)
        # Validation shares no text with train, nor with test unless both came that way.
        seen = occurs_in(rows.keys[val], rows.keys[side != VAL if drawn else train])
        if seen.all():
            raise UserError(
                "Every validation row also occurs in train, so none can judge a model. "
                "Supply other rows, or draw new splits with dataset.resplit=true."
            )
        held_out = rows.take(np.flatnonzero(side != TRAIN))
        chosen = train[self._sample(rows.targets[train], len(examples.classes))]
        return replace(
            _unsplit(contents),
            train=rows.take(chosen),
            val=rows.take(val[~seen]),
            test=rows.take(test),
            unlabelled=partial(_without_copies, contents.unlabelled, held_out),
            drawn=drawn,
            val_seen=rows.ids[val[seen]],
            beyond_limit=len(train) - len(chosen),
        )

    def without_test(self, contents: Contents) -> Corpus:
        """For a model that is not to be scored: only what its calibration needs is held out."""
        rows = contents.labelled.rows
        if self._cross_validates(contents.labelled, contents.supplied):
            return self._in_folds(contents, at_least=2)
        units, share = splits.find_units(rows.keys, rows.groups), self._val_share
        side = splits.draw(units, rows.targets, [1 - share, share], self.split_seed)
        train, val = (np.flatnonzero(side == one) for one in (TRAIN, VAL))
        count = partial(label_counts, labels=len(contents.labelled.classes))
        if not len(val) or not count(rows.targets[train])[count(rows.targets) > 0].all():
            return self._in_folds(contents, at_least=2)
        unlabelled = partial(_without_copies, contents.unlabelled, held_out := rows.take(val))
        return replace(
            _unsplit(contents), train=rows.take(train), val=held_out, unlabelled=unlabelled
        )

    def _cross_validates(self, examples: LabelledRows, supplied: Ints) -> bool:
        if self.cross_validate and (supplied != TRAIN).any():
            raise UserError(
                "dataset.cross_validate=true would pass over the supplied splits. "
                "To pool them, add dataset.resplit=true."
            )
        if self.cross_validate is not None:
            return self.cross_validate
        if self._sized or (supplied != TRAIN).any():
            return False
        keys = examples.rows.keys[can_be_scored(examples)]
        # The first rows usually settle it, and spare a large file from sorting them all.
        return all(len(np.unique(some)) < FEW_ROWS for some in (keys[: 4 * FEW_ROWS], keys))

    def _in_folds(self, contents: Contents, at_least: int = 3) -> Corpus:
        """Every row trains, and is in one fold."""
        examples, rows = contents.labelled, contents.labelled.rows
        return replace(
            _unsplit(contents),
            unlabelled=partial(_without_copies, contents.unlabelled, rows),
            drawn=("val", "test"),
            folds=draw_folds(examples, range(at_least, FOLDS + 1), self.split_seed),
        )

    @property
    def _sized(self) -> list[str]:
        """The settings by which the user has asked for a plain split."""
        return [key for key in ("val_share", "test_share", "folds", "limit") if getattr(self, key)]

    @property
    def _val_share(self) -> float:
        return self.val_share or _USUAL_SHARE

    @property
    def _test_share(self) -> float:
        return 1 / self.folds if self.folds else self.test_share or _USUAL_SHARE

    def _sample(self, targets: Targets, classes: int) -> Ints | slice:
        if not self.limit:
            return slice(None)
        if self.limit < classes:
            raise UserError(
                f"dataset.limit={self.limit} is fewer rows than the {classes} classes. Raise it."
            )
        return splits.sample(targets, self.limit, self.split_seed)


@dataclass(frozen=True)
class Dataset(Splitting, Source):
    """All the `dataset.*` settings."""

    def __post_init__(self) -> None:
        Splitting.__post_init__(self)
        Source.__post_init__(self)

    def load(self) -> Corpus:
        """Read the files and split their rows."""
        corpus, multilabel = self.split(self.read()), BUILTINS[self.name].multilabel
        if self.name == "file" or self.label_map or corpus.multilabel != multilabel:
            return corpus  # no scores are published for these labels
        return replace(corpus, metric="macro_f1" if multilabel else "accuracy")


def _unsplit(contents: Contents) -> Corpus:
    """The corpus in which every row trains, and none is held out."""
    examples, rows = contents.labelled, contents.labelled.rows
    described = tuple(map(examples.listed.get, examples.classes))
    return Corpus(
        name=contents.name,
        labels=examples.classes,
        train=rows,
        val=rows.none(),
        test=rows.none(),
        unlabelled=contents.unlabelled,
        schema=contents.schema,
        skipped=examples.skipped,
        descriptions=described if any(described) else (),
        ratings=contents.ratings,
        slice_columns=contents.slice_columns,
    )


def _without_copies(read: Callable[[], list[str]], held_out: Split) -> list[str]:
    texts = read()
    return list(compress(texts, ~has_copy_among(texts, held_out.hashes)))
