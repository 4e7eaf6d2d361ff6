"""Completing groups, options and keys in a shell, by Hydra's flag: `-sc install=bash`."""

import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from sentiment_lab.config.groups import find_groups
from sentiment_lab.errors import UserError

# It answers only for this program, and otherwise leaves the shell to complete file names.
_INSTALL = """\
_sentiment_lab() {{
    local line=${{COMP_LINE:0:$COMP_POINT}}
    COMPREPLY=()
    case $line in *"-m sentiment_lab "* | *"sentiment-lab "*) ;; *) return ;; esac
    COMPREPLY=($(COMP_LINE=$line {python} -m sentiment_lab -sc query={shell} 2>/dev/null))
}}
complete -o default -o nospace -F _sentiment_lab {programs}"""
_PROGRAMS = "sentiment-lab python python3"
_LINE = re.compile(r"(?:-m sentiment_lab|sentiment-lab) (.*)", re.DOTALL)
_FOLDER_FLAGS = ("-cd", "--config-dir", "-cp", "--config-path")


def complete(request: str) -> int:
    """Print the code that a shell evaluates once, or the words that could go on `COMP_LINE`."""
    action, _, shell = request.partition("=")
    if action not in ("install", "uninstall", "query") or shell not in ("bash", "zsh"):
        raise UserError(f"-sc {request} is not supported. Use install=bash or install=zsh.")
    if action == "install":
        if shell == "zsh":
            print("autoload -U +X bashcompinit && bashcompinit")
        print(_INSTALL.format(python=shlex.quote(sys.executable), shell=shell, programs=_PROGRAMS))
    elif action == "uninstall":
        print(f"complete -r {_PROGRAMS}")
    elif typed := _LINE.search(os.environ.get("COMP_LINE", "")):
        *earlier, word = re.split(r"\s+", typed[1])
        for each in sorted({each for each in _candidates(earlier, word) if each.startswith(word)}):
            # To bash, a new word begins after =.
            print(each.partition("=")[2] if shell == "bash" and "=" in word else each)
    return 0


def _candidates(earlier: Sequence[str], word: str) -> Iterator[str]:
    from sentiment_lab.cli.main import COMMANDS

    if earlier and (
        earlier[-1] in (*_FOLDER_FLAGS, "--config") or earlier[0] in COMMANDS.keys() - {"audit"}
    ):
        return
    folder = _value_of(_FOLDER_FLAGS, earlier)
    groups = find_groups(config_dir := Path(folder).expanduser() if folder else None)
    sign = word[: len(word) - len(word.lstrip("+~"))]
    if "=" in word:
        start = word[: max(word.index("="), word.rfind(",")) + 1]
        yield from (start + option for option in groups.get(word[len(sign) : word.index("=")], []))
        return
    yield from () if earlier else COMMANDS
    yield from (f"{sign}{group}=" for group in groups)
    with suppress(UserError):  # the line may be wrong so far
        from sentiment_lab.config.internals import Loader
        from sentiment_lab.config.merging import files_for, merge

        chosen = dict(each.lstrip("+").partition("=")[::2] for each in earlier)
        options = tuple((g, chosen[g].partition(",")[0]) for g in chosen.keys() & groups.keys())
        name = _value_of(("-cn", "--config-name"), earlier) or "config"
        config = merge(files_for(Loader(config_dir), name, options)[0])
        keys = (sign + key for key in _keys(config) if not key.startswith(("learner", "hydra.")))
        # One level at a time, as with folders.
        yield from (
            key[: key.index(".", len(word)) + 1] if "." in key[len(word) :] else key for key in keys
        )


def _keys(node: dict[str, Any]) -> Iterator[str]:
    """Those that the files have. Asking the classes for more would take seconds of imports."""
    for name, value in node.items():
        if isinstance(value, dict):
            yield from (f"{name}.{key}" for key in _keys(value))
        elif not str(name).startswith("_"):
            yield f"{name}="


def _value_of(flags: Sequence[str], words: Sequence[str]) -> str | None:
    parts = [part for word in words for part in word.split("=", 1)]
    return next((value for flag, value in pairwise(parts) if flag in flags), None)
