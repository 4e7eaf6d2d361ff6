"""Command-line overrides: Hydra's grammar, but a file name needs no quoting beyond the shell's."""

import json
import os
import re
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Quote, QuotedString
from hydra.core.override_parser.types import Override as Parsed
from hydra.errors import HydraException

from sentiment_lab.config.resolved import REMOVED
from sentiment_lab.errors import UserError

_ASSIGNMENT = re.compile(r"\+{0,2}([\w./-]+)=(.*)", re.DOTALL)
_REMOVAL = re.compile(r"~([\w./-]+)")
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_PATH = rf" *(?:{_QUOTED})|(?![,\[])(?:\$\{{[^}}]*\}}|[^,])++"
_PATH_LIST = rf"\[(?:{_QUOTED}|[^\]])*\](?=,|$)"
# What Hydra's grammar refuses in a bare word is spelled in ASCII for it, and restored after.
# So is a mapping's key: Hydra takes no quotes there, and would read the label 1.10 as 1.1.
_REFUSED = re.compile(r"[^\x00-\x7f]|[~&#=%;<>!^`]")
_KEY = rf"(?<=[{{,]) *(?:{_QUOTED}|[\w.+-]+) *(?=:)"
_SPELLED_FOR_HYDRA = re.compile(rf"(?P<key>{_KEY})|(?<![^\s\[(,:])(?:{_QUOTED})|{_REFUSED.pattern}")
_CALL = re.compile(r"(range|choice|glob|sort|shuffle|interval|tag|int|float|str|bool)\(")
_NAMED_ARGUMENT = re.compile(r"([(,] *[a-z]+)%u3d%")  # as in glob(*,exclude=auto)
_SPELLED = re.compile(r"%u([0-9a-f]+)%")


@dataclass(frozen=True)
class Override:
    """One value for a dotted key or a config group. As a string, it is a word that reads back."""

    key: str
    value: Any

    def __str__(self) -> str:
        if self.value is REMOVED:
            return f"~{self.key}"
        bare = isinstance(self.value, str) and _reads_back(self.value)
        return f"{self.key}={self.value if bare else _spell(self.value)}"


def key_of(word: str) -> str:
    """The key that a word sets or removes."""
    return word.lstrip("+~").partition("=")[0]


def parse(
    words: Iterable[str],
    sweep: bool,
    options: Callable[[str], list[str]],
    is_path: Callable[[str], bool] = lambda key: False,
) -> dict[str, list[Override]]:
    """Each key's values; a later word replaces an earlier one for the same key.

    `options` gives those of a config group, and `is_path` tells the keys that name files.
    """
    axes = {}
    for word in words:
        if match := _REMOVAL.fullmatch(word):
            axes[match[1]] = [Override(match[1], REMOVED)]
            continue
        if not (match := _ASSIGNMENT.fullmatch(word)):
            raise UserError(_not_an_override(word))
        key, values = match[1], _values(match[2], sweep, is_path(match[1]), match[1])
        if values and isinstance(values[0], Glob):
            values = values[0].filter(options(key))
        if not values:
            raise UserError(f"'{word}' gives no values. Name at least one.")
        if len(values) > 1 and not sweep:
            is_choice = bool(options(key)) and key not in ("logger", "callbacks")
            raise UserError(
                f"'{word}' gives {len(values)} values. Add -m to sweep over them"
                + ("." if is_choice else f", or write a list as '{key}=[{match[2]}]'.")
            )
        axes[key] = [Override(key, value) for value in values]
    return axes


def split_words(text: str) -> list[str]:
    """Split a line of overrides as a shell would, except that backslashes stay, for Windows."""
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    try:
        return list(lexer)
    except ValueError as error:
        raise UserError(f"A quote is never closed in: {text}\nClose it.") from error


def quote(text: str) -> str:
    """Any text as a value in Hydra's grammar."""
    return QuotedString(text, Quote.single).with_quotes()


def escape(text: str) -> str:
    """A text that comes out of interpolation as it went in."""
    return re.sub(r"(\\*)\$\{", lambda found: f"{found[1]}{found[1]}\\${{", text)


def exists(path: str) -> bool:
    """Whether any text, however long or odd, names a file or a folder."""
    return os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111 - Path's would raise


def command_line(words: Iterable[str]) -> str:
    """The words as a command to paste into a shell."""
    return shlex.join(["python", "-m", "sentiment_lab", *words])


def _not_an_override(word: str) -> str:
    if word.startswith("~"):
        return f"'{word}' has a value. To remove the key, write '~{key_of(word)}' alone."
    if re.match(r"[\w+/]+@[\w.]+=", word):
        return (
            f"'{word}' names a package, which only a defaults list can do. Put it in an "
            "experiment file, or give the option's file a '# @package' line."
        )
    return (
        f"'{word}' is neither a command nor an override. Write key=value, such as "
        "model=gru or dataset.path=reviews.csv; --help lists the commands."
    )


def _values(text: str, sweep: bool, is_path: bool = False, key: str = "key") -> list[Any]:
    if not re.fullmatch(_QUOTED, text) and text != "null":
        if re.fullmatch(r"[^\w\[{]+", text):  # a delimiter or a separator
            return [text]
        if is_path:
            return _paths(text, sweep)
    try:
        spelled = _SPELLED_FOR_HYDRA.sub(_in_ascii, text)
        if _CALL.match(text):
            spelled = _NAMED_ARGUMENT.sub(r"\1=", spelled)
        parsed = OverridesParser.create().parse_override(f"key={spelled}")
    except HydraException as error:
        if text.startswith(("[", "{", "range(", "choice(")):
            raise UserError(
                f"Cannot read '{key}={text}': {str(error).splitlines()[0]}. "
                "Write a list as [a,b], a mapping as {a:b,c:d} and a range as range(5)."
            ) from error
        return text.split(",") if sweep else [text]
    return _alternatives(parsed, f"{key}={text}")


def _paths(text: str, sweep: bool) -> list[Any]:
    """Only commas and brackets mean anything, and not even they in the name of a real file."""
    if exists(text):
        return [text]
    if not re.fullmatch(f"(?:{_PATH_LIST}|{_PATH})(?:,(?:{_PATH_LIST}|{_PATH}))*", text):
        return [text]
    values = re.findall(f"{_PATH_LIST}|{_PATH}", text)
    if len(values) > 1 and not sweep:
        return [text]
    return [
        list(map(_unquoted, re.findall(_PATH, each[1:-1]))) if each[0] == "[" else _unquoted(each)
        for each in values
    ]


def _in_ascii(found: re.Match[str]) -> str:
    if found["key"]:
        return "".join(f"%u{ord(each):x}%" for each in _unquoted(found["key"]))
    return _REFUSED.sub(lambda each: f"%u{ord(each[0]):x}%", found[0])


def _unquoted(text: str) -> str:
    text = text.strip()
    return _values(text, False)[0] if re.fullmatch(_QUOTED, text) else text


def _alternatives(parsed: Parsed, word: str) -> list[Any]:
    if not parsed.is_sweep_override() or isinstance(parsed.value(), Glob):
        return [_plain(parsed.value())]
    if parsed.is_interval_sweep():
        raise UserError(f"'{word}' has no end of values. List some, or put it in a search's space.")
    return [_plain(value) for value in parsed.sweep_iterator()]


def _plain(value: Any) -> Any:
    if isinstance(value, QuotedString):
        value = value.text
    if isinstance(value, str):
        return _SPELLED.sub(lambda found: chr(int(found[1], 16)), value)
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {_plain(name): _plain(item) for name, item in value.items()}
    return value


def _reads_back(text: str) -> bool:
    try:
        return _values(text, sweep=True) == [text]
    except UserError:
        return False


def _spell(value: Any) -> str:
    if isinstance(value, str):
        if _reads_back(value) and re.fullmatch(r"[\w./-]+", value):
            return value
        return quote(value)
    if isinstance(value, list):
        return f"[{','.join(map(_spell, value))}]"
    if isinstance(value, dict):
        names = (
            name if re.fullmatch(r"[\w.+-]+", name) else quote(name) for name in map(str, value)
        )
        pairs = zip(names, map(_spell, value.values()), strict=True)
        return f"{{{','.join(map(':'.join, pairs))}}}"
    return json.dumps(value)
