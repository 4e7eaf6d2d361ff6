"""Choosing the labelled rows on which a saved model can be scored fairly."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.corpus import Split
from sentiment_lab.data.duplicates import has_copy_among
from sentiment_lab.data.readers.cells import labels_in
from sentiment_lab.data.readers.options import NONE
from sentiment_lab.data.schema import InputSchema
from sentiment_lab.errors import UserError
from sentiment_lab.runs.rows import read_seen
from sentiment_lab.tasks.task import Task
from sentiment_lab.terminal import say


def labelled_rows(texts: list[str], labels: list[str], task: Task, schema: InputSchema) -> Split:
    """The pairs that have both a text and a label, with the labels matched to a model's.

    Each of `labels` is a cell as a file has it, which may hold several.
    """
    if len(texts) != len(labels):
        raise UserError(f"There are {len(texts):,} texts and {len(labels):,} labels. Pair them up.")
    separator = None if schema.label_separator == NONE else schema.label_separator
    cells = {cell: labels_in(cell, separator) or () for cell in set(labels)}
    found = sorted(set[str]().union(*cells.values()))
    matched = schema.match(found, task.labels)
    flags = {cell: [label in own for label in found] for cell, own in cells.items()}
    # An empty list says that no label applies, if the model can answer so.
    usable = {cell for cell, own in cells.items() if own or (cell == "[]" and takes_several(task))}
    kept = [row for row, cell in enumerate(labels) if cell in usable and texts[row].strip()]
    targets = np.array([flags[labels[row]] for row in kept], bool).reshape(len(kept), len(found))
    rows = Split([texts[row] for row in kept], targets, np.array(kept, np.int64), "row {}".format)
    if not len(rows := relabelled(rows, [matched[label] for label in found], task)):
        raise UserError("No row has both a text and a label that the model knows.")
    if len(rows) < len(texts):
        say(f"Skipped {len(texts) - len(rows):,} rows without a text or a label.")
    return rows


def takes_several(task: Task) -> bool:
    """Whether its targets are rows of flags."""
    return task.decide(np.empty((0, len(task.labels)))).ndim > 1


def relabelled(rows: Split, names: Sequence[str], task: Task, remedy: str = "") -> Split:
    """The rows with the task's targets, where their own labels stand for `names`.

    A name that is "" drops its label, and a row that had no other is left out.
    """
    same = np.equal.outer(np.array(names, object), np.array(task.labels, object)).astype(bool)
    flags = same[rows.targets] if rows.targets.ndim == 1 else rows.targets @ same
    kept = np.flatnonzero(flags.any(axis=1) | (rows.targets.ndim > 1 and ~rows.targets.any(axis=1)))
    if not takes_several(task) and (flags[kept].sum(axis=1) != 1).any():
        raise UserError(
            f"Some rows have several labels, and this model gives one to each text. {remedy}"
        )
    return replace(rows, targets=task.classes(flags)).take(kept)


def unseen_rows(rows: Split, model_folder: Path | None, remedy: str) -> tuple[Split, int | None]:
    """The rows that the model did not train on, and how many it did; None if that is unknown.

    `remedy` is how the user asks for all the rows.
    """
    unseen, (seen,) = unseen_by_all([([rows.texts], model_folder)], len(rows), remedy)
    return rows.take(unseen), seen


def unseen_by_all(
    models: Sequence[tuple[Iterable[list[str]], Path | None]], rows: int, remedy: str
) -> tuple[NDArray[np.int64], list[int | None]]:
    """The positions of the rows that no model trained on, and for each how many are left out.

    A model is given as the texts that it would read, a block at a time, and its folder.
    """
    seen, checked = np.zeros(rows, bool), []
    for blocks, folder in models:
        hashes = None if folder is None else read_seen(folder.absolute().parent)
        checked.append(hashes is not None)
        if hashes is not None:
            seen |= np.concatenate([has_copy_among(texts, hashes) for texts in blocks])
            continue
        name = folder if len(models) > 1 else "the model"
        say(f"Cannot check whether {name} trained on these rows: that needs its run and its data.")
    who = "one model or another" if len(models) > 1 else "the model"
    if seen.all():
        raise UserError(
            f"{who.capitalize()} trained on all {len(seen):,} of these rows, so they cannot show "
            "how it does on new texts. Its run has its held-out scores. "
            f"To score them anyway: {remedy}"
        )
    if seen.any():
        say(
            f"Left out {seen.sum():,} of {len(seen):,} rows: {who} trained on them, or on "
            f"near-copies. To keep them: {remedy}"
        )
    return np.flatnonzero(~seen), [int(seen.sum()) if known else None for known in checked]
