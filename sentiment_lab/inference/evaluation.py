"""Choosing the labelled rows on which a saved model can be scored fairly."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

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


def unseen_rows(rows: Split, model_folder: Path | None, remedy: str) -> tuple[Split, int | None]:
    """The rows that the model did not train on, and how many it did; None if that is unknown.

    `remedy` is how the user asks for all the rows.
    """
    hashes = None if model_folder is None else read_seen(model_folder.absolute().parent)
    if hashes is None:
        say("Cannot check whether the model trained on these rows: its run or its data is gone.")
        return rows, None
    seen = has_copy_among(rows.texts, hashes)
    if seen.all():
        raise UserError(
            f"The model trained on all {len(rows):,} of these rows, so they cannot show how it "
            f"does on new texts. Its run has its held-out scores. To score them anyway: {remedy}"
        )
    if seen.any():
        say(
            f"Left out {seen.sum():,} of {len(rows):,} rows: the model trained on them, or on "
            f"near-copies. To keep them: {remedy}"
        )
    return rows.take(np.flatnonzero(~seen)), int(seen.sum())
