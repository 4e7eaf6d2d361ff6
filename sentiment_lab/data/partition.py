"""Which split each row ends in, given the splits that were supplied."""

import numpy as np

from sentiment_lab.data import splits
from sentiment_lab.data.collector import Ints, LabelledRows, Mask
from sentiment_lab.data.duplicates import occurs_in
from sentiment_lab.data.names import RANDOM
from sentiment_lab.data.picked import is_picked
from sentiment_lab.errors import UserError

TRAIN, VAL, TEST = range(3)
SIDES = {"train": TRAIN, "val": VAL, "test": TEST}


def draw_missing(
    examples: LabelledRows,
    supplied: Ints,
    shares: dict[str, float],
    seed: int,
    folds: int | None,
    fold: int,
) -> tuple[Ints, tuple[str, ...]]:
    """Each row's side, and the names of the splits that had to be drawn from train."""
    side = supplied.copy()
    if folds and TEST in side:
        side[side == VAL] = TRAIN  # the folds rotate validation over all but test
    drawn = tuple(split for split in ("val", "test") if SIDES[split] not in side)
    if not drawn:
        return side, drawn
    open_rows = (side == TRAIN) & can_be_scored(examples)
    wanted = {SIDES[split]: shares[split] * open_rows.sum() for split in drawn}
    if not open_rows.any():
        raise _too_few(examples, "validation and test")
    pool, units = _free_rows(examples, side, open_rows)
    targets = examples.rows.targets
    if folds:
        parts = splits.draw(units, targets[pool], [1] * folds, seed)
        if not np.bincount(parts, minlength=folds).all():
            raise _too_few(examples, f"{folds} folds")
        side[pool[parts == fold]] = wanted.popitem()[0]  # test if that is drawn, else validation
        pool, units = pool[parts != fold], units[parts != fold]
    if wanted:
        sizes = [max(len(pool) - sum(wanted.values()), 1), *wanted.values()]
        side[pool] = np.array([TRAIN, *wanted])[splits.draw(units, targets[pool], sizes, seed)]
    if not np.bincount(side, minlength=len(SIDES)).all():
        raise _too_few(examples, "train, validation and test")
    return side, drawn


def draw_folds(examples: LabelledRows, counts: range, seed: int) -> Ints:
    """Each row's fold, from 0, among as many as the rows allow. Tied rows share one.

    Rows that cannot be scored get -1.
    """
    rows, scored = examples.rows, can_be_scored(examples)
    units = splits.find_units(rows.keys, rows.groups)[scored]
    if (count := min(len(np.unique(units)), counts[-1])) not in counts:
        raise _too_few(examples, f"{counts[0]} folds")
    folds = np.full(len(rows), -1)
    folds[scored] = splits.draw(units, rows.targets[scored], [1] * count, seed)
    return folds


def can_be_scored(examples: LabelledRows) -> Mask:
    """For each row, whether it is neither picked by `suggest` nor tied to a row that was."""
    rows = examples.rows
    if not (picked := is_picked(rows)).any():
        return ~picked
    units = splits.find_units(rows.keys, rows.groups)
    return ~occurs_in(units, units[picked])


def _free_rows(examples: LabelledRows, side: Ints, open_rows: Mask) -> tuple[Ints, Ints]:
    """Those of the `open_rows` that may be drawn, and their units."""
    keys, pool = examples.rows.keys, np.flatnonzero(open_rows)
    groups = None if examples.rows.groups is None else examples.rows.groups[pool]
    units = splits.find_units(keys[pool], groups)
    # What also occurs in a supplied split stays in train, where it is reported as a leak,
    # unless large groups would leave too little to draw from.
    free = ~occurs_in(units, units[occurs_in(keys[pool], keys[side != TRAIN])])
    return (pool[free], units[free]) if free.mean() > 0.5 else (pool, units)


def _too_few(examples: LabelledRows, parts: str) -> UserError:
    ties = "copies" if examples.rows.groups is None else "copies and dataset.group_column"
    if picked := is_picked(examples.rows).sum():
        return UserError(
            f"Of {len(examples.rows):,} labelled rows, {picked:,} were picked by suggest. They "
            f"only train, with the rows tied to them by {ties}, and the others are too few to fill "
            f"{parts}. Label the sheet's rows that are marked {RANDOM}, or supply dataset.val_path "
            "and dataset.test_path."
        )
    return UserError(
        f"The rows ({len(examples.rows):,}) are too few, or too tied together by {ties}, to fill "
        f"{parts}. Add rows, or supply dataset.val_path and dataset.test_path."
    )
