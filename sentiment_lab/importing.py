"""Importing libraries that are optional or slow to load."""

import gc
import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType

from .errors import UserError

# Whether what is imported may be frozen: kept from the garbage collector for good.
FREEZING = ContextVar("freezing", default=False)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise UserError(
            f"This needs the '{extra}' extra, because '{error.name}' is not installed. "
            f"In the project's folder, run: pip install -e '.[{extra}]'"
        ) from error


@contextmanager
def quick_imports() -> Iterator[None]:
    """Collecting garbage takes a quarter of the time of importing a large library."""
    collecting, modules = gc.isenabled(), len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if FREEZING.get() and len(sys.modules) > modules:
            gc.freeze()
        if collecting:
            gc.enable()
