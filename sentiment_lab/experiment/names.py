"""Names for folders: short, whole words, and safe in a shell."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

_USUAL_BYTES = 48
_MOST_BYTES = 100  # a folder's name holds two slugs and the time, in at most 255


def slug(parts: Iterable[str], separator: str = "+") -> str:
    """As many of the parts as fit, each of them whole. A long first one loses its last words."""
    cleaned = [re.sub(r"[^\w.+]+", "-", part).strip("-.") for part in parts]
    words = re.findall(r"[-_+]*[^-_+]+", cleaned[0])
    first = _fitting(words, "", _MOST_BYTES) if words else ""
    first = first.encode()[:_MOST_BYTES].decode(errors="ignore")  # one word that no name can hold
    return _fitting([first, *cleaned[1:]], separator, _USUAL_BYTES)


def stems(paths: str | list[str]) -> str:
    """The name of a file without its suffix, or those of several files."""
    return "+".join(
        Path(str(each)).stem for each in (paths if isinstance(paths, list) else [paths])
    )


def shared_folder(paths: Iterable[str]) -> str:
    """One folder for jobs that name several: out/cnn and out/gru give out/cnn+gru."""
    distinct = [Path(path).parts for path in dict.fromkeys(paths)]
    levels = (list(dict.fromkeys(level)) for level in zip(*distinct, strict=False))
    return str(Path(*(slug(names) if len(names) > 1 else names[0] for names in levels)))


def _fitting(parts: Sequence[str], separator: str, size: int) -> str:
    joined = (separator.join(parts[:count]) for count in range(len(parts), 1, -1))
    return next((text for text in joined if len(text.encode()) <= size), parts[0])
