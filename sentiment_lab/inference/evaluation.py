"""Choosing the labelled rows on which a saved model can be scored fairly."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.corpus import Split
from sentiment_lab.data.duplicates import has_copy_among
from sentiment_lab.data.schema import InputSchema
from sentiment_lab.errors import UserError
from sentiment_lab.runs.rows import read_seen
from sentiment_lab.terminal import say


def labelled_rows(
    texts: list[str], labels: list[str], classes: Sequence[str], schema: InputSchema
) -> Split:
    """The pairs that have both a text and a label, with the labels matched to a model's classes."""
    if len(texts) != len(labels):
        raise UserError(f"There are {len(texts):,} texts and {len(labels):,} labels. Pair them up.")
    names = schema.match({label for label in labels if label.strip()}, classes)
    kept = [row for row, label in enumerate(labels) if names.get(label) and texts[row].strip()]
    if not kept:
        raise UserError("No row has both a text and a label that the model knows.")
    if len(kept) < len(texts):
        say(f"Skipped {len(texts) - len(kept):,} rows without a text or a label.")
    targets = np.array([classes.index(names[labels[row]]) for row in kept])
    return Split([texts[row] for row in kept], targets, np.array(kept), "row {}".format)


def relabelled(rows: Split, names: Sequence[str], labels: Sequence[str]) -> Split:
    """The rows with their targets as positions in `labels`, where each now stands for one of
    `names`. The rows of a name that is "" are left out."""
    targets = np.array([labels.index(name) if name else -1 for name in names])[rows.targets]
    return replace(rows, targets=targets).take(np.flatnonzero(targets >= 0))


def unseen_rows(rows: Split, model_folder: Path | None, remedy: str) -> tuple[Split, int | None]:
    """The rows that the model did not train on, and how many it did; None if that is unknown.

    `remedy` is how the user asks for all the rows.
    """
    unseen, (seen,) = unseen_by_all([(rows, model_folder)], remedy)
    return rows.take(unseen), seen


def unseen_by_all(
    models: Sequence[tuple[Split, Path | None]], remedy: str
) -> tuple[NDArray[np.int64], list[int | None]]:
    """The positions of the rows that no model trained on, and for each how many are left out.

    A model is given as the rows with the texts that it would read, and its folder.
    """
    seen, checked = np.zeros(len(models[0][0]), bool), []
    for rows, folder in models:
        hashes = None if folder is None else read_seen(folder.absolute().parent)
        checked.append(hashes is not None)
        if hashes is not None:
            seen |= has_copy_among(rows.texts, hashes)
            continue
        name = folder if len(models) > 1 else "the model"
        say(f"Cannot check whether {name} trained on these rows: its run or its data is gone.")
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
