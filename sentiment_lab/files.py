"""Writing files and folders so that a reader sees all of one or none of it."""

import json
import re
import shutil
import signal
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sentiment_lab.errors import UserError

_NUMBERS = re.compile(r"\[\n([\d\s,.e+-]+)\]")  # no string holds a line break as it is


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a path at which to make a file or folder; it becomes `target` once complete."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".partial-{uuid.uuid4().hex[:8]}{target.suffix}")
    with cleanup_on_sigterm():
        try:
            yield draft
            draft.replace(target)
        finally:
            if draft.is_dir():
                shutil.rmtree(draft)
            draft.unlink(missing_ok=True)


@contextmanager
def cleanup_on_sigterm() -> Iterator[None]:
    """Within this, SIGTERM lets `finally` blocks run before it ends the process.

    A handler that is already there, such as Lightning's or submitit's, stays in charge.
    """
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    received = False

    def unwind(*_: object) -> None:
        nonlocal received
        if not received:  # a second signal must not cut the cleaning short
            received = True
            raise SystemExit(128 + signal.SIGTERM)

    signal.signal(signal.SIGTERM, unwind)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if received:
            signal.raise_signal(signal.SIGTERM)


def check_vacant(folder: Path) -> None:
    """Refuse an output folder that already holds something."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"'{folder}' is in the way. Give --output a new or empty folder.")


def write_text(path: Path, text: str) -> None:
    """Write a UTF-8 file, whole or not at all."""
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_json(path: Path, value: Any) -> None:
    """Write indented JSON, whole or not at all. NaN is refused, since JSON has none."""
    text = json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False)
    # A list of numbers stays on one line, or a confusion matrix of many classes fills megabytes.
    write_text(path, _NUMBERS.sub(lambda found: f"[{' '.join(found[1].split())}]", text) + "\n")


def read_json(path: Path) -> Any:
    """The value in a UTF-8 JSON file."""
    return json.loads(path.read_text(encoding="utf-8"))
