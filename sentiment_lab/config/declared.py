"""Which keys a config accepts, and of what type: whatever the classes that it names declare."""

import inspect
from collections.abc import Iterator, Mapping
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from sentiment_lab.config.resolved import (
    RESERVED,
    WIRING,
    Config,
    RunSettings,
    children,
    holds_objects,
    target_of,
)
from sentiment_lab.settings import NameOrFolder

# Filled in from the data, never from a config.
_DERIVED = {"input_dim", "vocabulary_size", "classes"}


@cache
def settings_of(owner: Any) -> dict[str, Any]:
    """The annotation of each named argument of a class or a function."""
    try:
        annotated = owner.__init__ if inspect.isclass(owner) else owner
        hints = get_type_hints(annotated, include_extras=True)
    except (NameError, TypeError):  # it names a type that is imported only for type checkers
        hints = {}
    return {
        each.name: hints.get(each.name, Any)
        for each in parameters_of(owner)
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    }


@cache
def parameters_of(owner: Any) -> list[inspect.Parameter]:
    """Those of a class or a function. One that is written in C counts as taking any."""
    try:
        return list(inspect.signature(owner).parameters.values())
    except (TypeError, ValueError):
        return [inspect.Parameter("keywords", inspect.Parameter.VAR_KEYWORD)]


def argument_type(owner: Any, name: str) -> Any:
    """The annotation of one argument, or None if the class or the function does not take it."""
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters_of(owner))
    return settings_of(owner).get(name, Any if takes_any else None)


def annotation(config: Config, key: str) -> Any:
    """The type of the setting with that dotted key, or None if the config has no such setting."""
    top, *inner = key.split(".")
    if top not in config or top in WIRING:
        return None
    node = config[top]
    hint = Any if inner and target_of(node) else _top_level(config).get(top, Any)
    for depth, name in enumerate(inner):
        if target := target_of(node):
            hint = Any if name in RESERVED else argument_type(target, name)
            if hint is None or (top == "model" and name in _DERIVED):
                return None
            node = node.get(name)
        elif holds_objects(node) and name in (parts := {str(k): v for k, v in children(node)}):
            node, hint = parts[name], Any
        elif isinstance(node, list) and not holds_objects(node):
            is_item = inner[depth:] == [name] and name.isdecimal() and int(name) < len(node)
            return Any if is_item else None
        elif inner[-1] == "_target_" and not isinstance(node, list):  # an object begins here
            return Any
        else:
            is_part = depth == 0 and top in settings_of(
                RunSettings
            )  # such as a logger without class
            has_entries = hint is Any and isinstance(node, dict) and not is_part
            return Any if not holds_objects(node) and (has_entries or _is_mapping(hint)) else None
    return hint


def keys_of(config: Config) -> set[str]:
    """The dotted keys that the config accepts, as far as they can be listed."""
    keys = set(config["choices"])
    for name, node in config.items():
        if name not in WIRING:
            keys.update(_keys(name, node) if isinstance(node, dict) else [name])
    return keys - {f"model.{name}" for name in _DERIVED}


def is_path(hint: Any) -> bool:
    """Whether a setting of that type names files: `PathName`, or anything with `Path` in it."""
    return any(each in (Path, PathLike) for each in types_in(hint))


def is_free_text(key: str) -> bool:
    """Whether the setting is a user's own words, in which no character means anything."""
    return key == "notes"


def is_name_or_folder(hint: Any) -> bool:
    """Whether a setting of that type is a path only if there is such a folder."""
    return any(each == NameOrFolder for each in types_in(hint))


def types_in(hint: Any) -> Iterator[Any]:
    """An annotation, and all that it is made of."""
    yield from (hint, get_origin(hint))
    for argument in get_args(hint):
        yield from types_in(argument)


def _top_level(config: Config) -> dict[str, Any]:
    learner = target_of(config.get("learner"))
    return settings_of(RunSettings) | (settings_of(learner) if learner else {})


def _is_mapping(hint: Any) -> bool:
    return any(isinstance(each, type) and issubclass(each, Mapping) for each in types_in(hint))


def _keys(key: str, node: Any) -> Iterator[str]:
    if target := target_of(node):
        yield from (f"{key}.{name}" for name in settings_of(target))
    for name, child in children(node):
        if holds_objects(child):
            yield from _keys(f"{key}.{name}", child)
