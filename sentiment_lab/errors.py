"""The error that users see: a cause and a remedy, without a traceback."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""


def suggest(wrong: object, choices: Iterable[str]) -> str:
    """Name the nearest valid choice, and all of them if they are few."""
    options = sorted(set(choices))
    nearest = difflib.get_close_matches(str(wrong), options, n=1, cutoff=0.5)
    sentences = [f"Did you mean '{name}'?" for name in nearest]
    if 0 < len(options) <= 16:
        sentences.append(f"Choose from: {', '.join(options)}.")
    return " ".join(sentences)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise UserError(
            f"This needs the '{extra}' extra, because '{error.name}' is not installed. "
            f"In the project's folder, run: pip install '.[{extra}]'"
        ) from error
