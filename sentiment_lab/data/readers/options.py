"""The user's settings for reading, and how a message spells one so that it can be pasted."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

NONE = "none"  # as a setting: there is no such thing, whereas null means "find it"

# What needs no quotes. Hydra reads `1.10` as 1.1, and `true` as no name at all.
_BARE = re.compile(r"(?!(true|false|null|inf|nan)$)([^\W\d]|/)[\w./-]*|0|-?[1-9]\d*", re.IGNORECASE)


@dataclass(frozen=True)
class Options:
    """How to read a file, under the names of the `dataset.*` settings. None: as the file shows."""

    encoding: str = "utf-8"
    delimiter: str | None = None
    header: bool | None = None
    sheet: str | None = None

    text_column: Sequence[str] = ()
    label_column: str | list[str] | None = None
    group_column: str | None = None
    split_column: str | None = None
    slice_columns: Sequence[str] = ()
    where: Mapping[str, list[str]] | None = field(default=None, hash=False)

    labelled: bool = False  # whether the labels are wanted, and not only the texts
    known_labels: frozenset[str] = frozenset()  # the `label_key` of each, if classes were listed
    labels_path: Path | None = None
    label_separator: str | None = None
    multilabel: bool | None = None

    prefix: str = "dataset."  # how this command spells a setting: "dataset." or "--"

    @property
    def named_columns(self) -> list[str]:
        """The columns that the user named, which give away the header row."""
        label = None if self.label_column == NONE else self.label_column
        return [*self.text_column, *listed(label), *listed(self.group_column)]

    @property
    def without_labels(self) -> str:
        """A sentence for a file that seems to have no labels, where a model can do without."""
        if self.prefix == "--":
            return ""
        classes = self.override("classes", ["negative", "positive"])
        return f"If there are no labels, name the classes, as in model=probe {classes}. "

    def flag(self, key: str) -> str:
        """A setting's name in this command: `dataset.text_column` or `--text-column`."""
        return self.prefix + (key.replace("_", "-") if self.prefix == "--" else key)

    def override(self, key: str, value: Any) -> str:
        """The words that give a setting this value, quoted for a shell."""
        flag = self.flag(key)
        if self.prefix != "--":
            return shlex.quote(f"{flag}={_spell(value)}")
        if isinstance(value, bool):
            return flag if value else self.flag(f"no_{key}")
        if isinstance(value, dict):
            value = _spell(value)[1:-1]
        elif isinstance(value, list) and key != "text_column":  # that option is repeated
            value = _spell(value)
        return " ".join(f"{flag}={shlex.quote(each)}" for each in listed(value))

    def advise(self, advice: str, key: str, value: Any) -> str:
        """Some advice, then its override on a line of its own, where no full stop sticks to it."""
        return f"{advice}:\n  {self.override(key, value)}"


def listed(value: str | Sequence[str] | None) -> list[str]:
    """A setting that takes one name or several, as a list."""
    return [value] if isinstance(value, str) else list(value or ())


def _spell(value: Any) -> str:
    """A value in the grammar of Hydra's overrides."""
    if isinstance(value, list):
        return f"[{','.join(map(_spell, value))}]"
    if isinstance(value, dict):
        pairs = (f"{_spell(key)}:{_spell(item or None)}" for key, item in value.items())
        return f"{{{','.join(pairs)}}}"
    if not isinstance(value, str):
        return "null" if value is None else str(value).lower()
    if _BARE.fullmatch(value):
        return value
    # A backslash is special only before a quote.
    return '"' + re.sub(r'(\\*)("|\Z)', lambda m: m[1] * 2 + (m[2] and '\\"'), value) + '"'
