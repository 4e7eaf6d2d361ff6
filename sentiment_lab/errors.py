"""The error that users see: a cause and a remedy, without a traceback."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""


def suggest(wrong: object, choices: Iterable[str], dotted: bool = False) -> str:
    """Name the nearest valid choice, and all of them if they are few.

    Of `dotted` keys the last part counts most, so that "lr" and "model.lr" mean optimizer.lr.
    """
    options = sorted(set(choices))
    endings = (f"_{wrong}", f".{str(wrong).rpartition('.')[2]}") if dotted else f"_{wrong}"
    nearest = [name for name in options if name.endswith(endings)][:1]
    nearest = nearest or difflib.get_close_matches(str(wrong), options, n=1, cutoff=0.5)
    sentences = [f"Did you mean '{name}'?" for name in nearest]
    if 0 < len(options) <= 16:
        sentences.append(f"Choose from: {', '.join(options)}.")
    return " ".join(sentences)
