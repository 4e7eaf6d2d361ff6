"""Checking a config against the annotations of the classes that it names, all faults at once."""

import inspect
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, Literal, get_args, get_origin, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from sentiment_lab.config.overrides import Override
from sentiment_lab.config.resolved import (
    Config,
    RunSettings,
    arguments_of,
    build,
    build_learner,
    target_of,
)
from sentiment_lab.errors import UserError, suggest

_LENIENT = ConfigDict(arbitrary_types_allowed=True, coerce_numbers_to_str=True, allow_inf_nan=False)


def check(config: Config) -> None:
    check_values(config, [RunSettings, target_of(config["learner"])])
    build(config["dataset"])
    build_learner(config)


def check_values(config: Config, owners: list[Any]) -> None:
    """`owners` declare the top-level keys. Each value gets its declared type: 0 becomes 0.0."""
    faults = []
    for name, node in config.items():
        if name in ("choices", "learner"):
            continue
        if target := target_of(node):
            for key in arguments_of(node):
                faults += _convert(node, key, target, f"{name}.{key}")
        elif owner := next((each for each in owners if name in _hints(each)), None):
            faults += _convert(config, name, owner, name)
    if faults:
        raise UserError("\n".join(faults))


def _convert(node: Config, key: str, owner: Callable[..., Any], dotted: str) -> list[str]:
    hints, value = _hints(owner), node[key]
    if key not in hints:
        if any(p.kind is p.VAR_KEYWORD for p in inspect.signature(owner).parameters.values()):
            return []
        return [f"{owner.__name__} has no setting {dotted}. {suggest(key, hints)}"]
    if any(map(target_of, value if isinstance(value, list) else [value])):
        return []  # objects yet to be built, such as trainer.callbacks
    try:
        converted = _adapter(owner, key).validate_python(value)
    except ValidationError as error:
        choices = list(_literals(hints[key]))
        wanted = error.errors()[0]["msg"].replace("Input", "It", 1)
        remedy = suggest(value, choices) if choices else f"{wanted}."
        if error.errors()[0]["type"] == "dict_type":  # a shell expands unquoted braces
            remedy = f"Write a mapping in quotes, as in '{dotted}={{a:b,c:d}}'."
        return [f"{Override(dotted, value)} is not valid. {remedy}"]
    if isinstance(converted, str | int | float | list | dict):
        node[key] = converted
    return []


@cache
def _hints(owner: Any) -> dict[str, Any]:
    hints = get_type_hints(owner.__init__ if inspect.isclass(owner) else owner, include_extras=True)
    return {name: hints.get(name, Any) for name in inspect.signature(owner).parameters}


@cache
def _adapter(owner: Any, key: str) -> TypeAdapter[Any]:
    return TypeAdapter(_hints(owner)[key], config=_LENIENT)


def _literals(hint: Any) -> Iterator[str]:
    for argument in get_args(hint):
        yield from [str(argument)] if get_origin(hint) is Literal else _literals(argument)
