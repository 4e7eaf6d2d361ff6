"""Leaving the caller's process as it was, around libraries that change it."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


@contextmanager
def kept_environment() -> Iterator[None]:
    """Undo what the block does to the environment variables."""
    before = dict(os.environ)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update({name: v for name, v in before.items() if os.environ.get(name) != v})


@contextmanager
def kept_log_levels(names: Iterable[str]) -> Iterator[None]:
    """Undo what the block does to the levels of those loggers."""
    before = {log: log.level for log in map(logging.getLogger, names)}
    try:
        yield
    finally:
        for log, level in before.items():
            log.setLevel(level)
