"""Choosing the labelled rows on which a saved model can be scored fairly."""

from pathlib import Path

import numpy as np

from sentiment_lab.data.corpus import Split
from sentiment_lab.data.duplicates import has_copy_among
from sentiment_lab.errors import UserError
from sentiment_lab.runs.rows import read_seen
from sentiment_lab.terminal import say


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
