"""What one cell holds: a text, some labels, or nested values that a dotted path reaches."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from sentiment_lab.data.names import as_number

_SURROGATE = re.compile("[\ud800-\udfff]")
_DEEPEST = 10  # levels of nesting that are listed for the user
_LONGEST_REPR = 5_000  # characters; Python's parser is slow, and labels are short
_FLAGS: dict[str | float, bool] = {
    **dict.fromkeys([1, "true", "yes"], True),
    **dict.fromkeys([0, "false", "no", ""], False),
}


def as_text(value: Any) -> str:
    """A cell as its author would have typed it, in characters that UTF-8 can hold."""
    if isinstance(value, str):
        if not value.isascii():
            try:
                value.encode()
            except UnicodeEncodeError:
                return _SURROGATE.sub("\ufffd", value)
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | dict):
        return as_text(json.dumps(value, ensure_ascii=False, default=as_text))
    return str(value)


def may_be_packed(cell: str) -> bool:
    """Whether a text starts as a list or an object does."""
    return cell.lstrip().startswith(("[", "{"))


def unpack(value: Any) -> Any:
    """The list or object that a text spells, as JSON or as pandas writes it; else the value."""
    if not isinstance(value, str) or not may_be_packed(value):
        return value
    with suppress(ValueError, RecursionError):
        return json.loads(value)
    if len(value) <= _LONGEST_REPR and "'" in value:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            found = ast.literal_eval(re.sub(r"'\s+'", "', '", value.strip()))  # NumPy omits commas
            return found if isinstance(found, dict) else list(found)
    return value


def follow(value: Any, steps: Sequence[str]) -> Any:
    """What lies at the end of a path of keys and positions, or None."""
    for step in steps:
        value = unpack(value)
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def paths_in(value: Any, path: str) -> Iterator[str]:
    """The dotted path of each text, number or list of them in a nested value."""
    if isinstance(value, dict) and path.count(".") < _DEEPEST:
        for key, item in value.items():
            yield from paths_in(item, f"{path}.{as_text(key)}")
    elif isinstance(value, list) and _is_nested(value) and path.count(".") < _DEEPEST:
        for position, item in enumerate(value[:3]):
            yield from paths_in(item, f"{path}.{position}")
    else:
        yield path


def labels_in(cell: str, separator: str | None = None) -> tuple[str, ...] | None:
    """A cell's labels, as typed. None if it holds a list or object that is no set of labels."""
    value = unpack(cell)
    if isinstance(value, dict):
        scores: dict[str, Any] = {
            label: as_number(score) if isinstance(score, str) else score or 0
            for label, score in value.items()
        }
        if not all(isinstance(score, int | float) for score in scores.values()):
            return None
        value = [label for label, score in scores.items() if score >= 0.5]
    elif not isinstance(value, list):
        value = cell.split(separator) if separator else [cell]
    if _is_nested(value):
        return None
    return tuple(label for label in map(as_text, value) if not is_missing(label))


def labels_flagged(cells: Sequence[str], labels: Sequence[str]) -> tuple[str, ...] | None:
    """The labels whose column holds 1 or true. None if one holds neither that nor the opposite."""
    flags = list(map(as_flag, cells))
    if None in flags:
        return None
    return tuple(label for label, flag in zip(labels, flags, strict=True) if flag)


def as_flag(cell: str) -> bool | None:
    """True for 1, true and yes; False for their opposites and a blank; else None."""
    number = as_number(cell)
    return _FLAGS.get(cell.strip().casefold() if number is None else number)


def is_missing(cell: str) -> bool:
    """Blank, or what pandas writes for a blank."""
    return cell.replace("\ufeff", "").strip() in ("", "nan", "NaN")


def _is_nested(values: list[Any]) -> bool:
    return any(isinstance(item, dict | list | tuple) for item in values)
