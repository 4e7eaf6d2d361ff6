"""Checking values against the annotations of the classes that take them, all faults at once."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, Literal, get_args, get_origin

from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import SchemaError
from typing_extensions import Doc

from sentiment_lab.config.declared import argument_type, parameters_of, settings_of, types_in
from sentiment_lab.config.overrides import Override
from sentiment_lab.config.resolved import (
    WIRING,
    Config,
    arguments_of,
    children,
    holds_objects,
    target_of,
)
from sentiment_lab.errors import UserError, suggest

_LENIENT = ConfigDict(arbitrary_types_allowed=True, coerce_numbers_to_str=True, allow_inf_nan=False)


def check_values(config: Config, owners: list[Any]) -> None:
    """`owners` declare the top-level keys. Each value gets its declared type: 0 becomes 0.0."""
    faults: list[str] = []
    for name in config:
        if name not in WIRING:
            owner = next((each for each in owners if name in settings_of(each)), None)
            faults += _setting(config, name, settings_of(owner)[name] if owner else Any, name)
    if faults:
        raise UserError("\n".join(faults))


def check_arguments(owner: Callable[..., Any], arguments: Config, prefix: str = "") -> None:
    """Likewise for what one class is given. `prefix` stands before each key in a message."""
    if faults := list(_arguments(owner, arguments, prefix, whole=True)):
        raise UserError("\n".join(faults))


def is_valid(value: Any, hint: Any) -> bool:
    """Whether a setting of that type takes the value."""
    return not any(_setting({"": value}, "", hint, ""))


def _setting(parent: Any, name: Any, hint: Any, key: str) -> Iterator[str]:
    value = parent[name]
    if target := target_of(value):
        if _is_called_later(target, hint):
            value["_partial_"] = True
        whole = not (value.get("_partial_") or value.get("_args_"))
        yield from (faults := list(_arguments(target, value, f"{key}.", whole)))
        if faults and not whole:
            yield from (each.documentation for each in types_in(hint) if isinstance(each, Doc))
    elif holds_objects(value):
        for inner, _ in children(value):
            yield from _setting(value, inner, _item_type(hint, value), f"{key}.{inner}")
    else:
        try:
            converted = _adapter(hint).validate_python(value)
        except ValidationError as error:
            yield f"{Override(key, value)} is not valid. {_remedy(error, hint, key, value)}"
        else:
            if _is_plain(converted):
                parent[name] = converted


def _arguments(owner: Any, node: Config, prefix: str, whole: bool) -> Iterator[str]:
    """If `whole`, nothing else will be passed."""
    for name in arguments_of(node):
        if (hint := argument_type(owner, name)) is None:
            nearest = suggest(name, settings_of(owner))
            yield f"{owner.__name__.lstrip('_')} has no setting {prefix}{name}. {nearest}"
        else:
            yield from _setting(node, name, hint, f"{prefix}{name}")
    for each in parameters_of(owner) if whole else ():
        if each.default is each.empty and each.name in settings_of(owner) and each.name not in node:
            yield f"{prefix}{each.name} has no default. Give it a value."


def _is_called_later(target: Any, hint: Any) -> bool:
    """Whether the setting can take that class only as a partial, as it takes a scheduler."""
    classes = {each for each in types_in(hint) if isinstance(each, type)}
    return partial in classes and isinstance(target, type) and classes.isdisjoint(target.__mro__)


def _item_type(hint: Any, container: Any) -> Any:
    """What the annotation says of each item of a list, or each value of a mapping."""
    for each in types_in(hint):
        if isinstance(origin := get_origin(each), type) and isinstance(container, origin):
            return get_args(each)[-1] if get_args(each) else Any
    return Any


def _remedy(error: ValidationError, hint: Any, key: str, value: Any) -> str:
    first = error.errors()[0]
    if first["type"] == "dict_type":  # a shell expands unquoted braces
        return f"Write a mapping in quotes, as in '{key}={{a:b,c:d}}'."
    if first["type"] == "is_instance_of" and "." not in key:
        return f"{key} is no config group with options. Set its keys, as in {key}.KEY=VALUE."
    literals = (each for each in types_in(hint) if get_origin(each) is Literal)
    choices = [str(choice) for each in literals for choice in get_args(each)]
    return suggest(value, choices) if choices else f"{first['msg'].replace('Input', 'It', 1)}."


def _is_plain(value: Any) -> bool:
    """Whether YAML and JSON can both hold it."""
    if type(value) in (list, dict):
        return all(_is_plain(child) for _, child in children(value))
    return value is None or type(value) in (str, int, float, bool)


def _adapter(hint: Any) -> TypeAdapter[Any]:
    return _cached_adapter(hint, repr(hint))


@cache
def _cached_adapter(hint: Any, spelling: str) -> TypeAdapter[Any]:
    """`int | str` equals `str | int`, but they convert differently, so the spelling counts too."""
    try:
        return TypeAdapter(hint, config=_LENIENT)
    except (PydanticUserError, SchemaError):  # such as a Protocol, which its class must check
        return TypeAdapter(Any)
