"""The error that users see: a cause and a remedy, without a traceback."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""


def suggest(wrong: object, choices: Iterable[str]) -> str:
    """Name the nearest valid choice, and all of them if they are few."""
    options = sorted(set(choices))
    # "lr" and "model.lr" mean optimizer.lr, though other names are spelled more like it.
    last = str(wrong).rpartition(".")[2]
    nearest = [name for name in options if name.endswith((f".{last}", f"_{wrong}"))][:1]
    nearest = nearest or difflib.get_close_matches(str(wrong), options, n=1, cutoff=0.5)
    sentences = [f"Did you mean '{name}'?" for name in nearest]
    if 0 < len(options) <= 16:
        sentences.append(f"Choose from: {', '.join(options)}.")
    return " ".join(sentences)
