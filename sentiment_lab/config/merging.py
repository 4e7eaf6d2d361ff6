"""Merging the YAML files of one choice of groups, and finding their settings that have no place."""

import copy
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from sentiment_lab.config.checks import is_valid
from sentiment_lab.config.declared import annotation, settings_of
from sentiment_lab.config.groups import BUILT_IN, find_groups
from sentiment_lab.config.hydra_settings import (
    GLOBAL_PACKAGE,
    SWEEPER_PARAMS,
    check_hydra_setting,
    is_hydra_key,
)
from sentiment_lab.config.internals import File, Loader
from sentiment_lab.config.overrides import Override
from sentiment_lab.config.resolved import (
    WIRING,
    Config,
    RunSettings,
    is_object,
    learner_keys,
    select,
    upgraded,
)
from sentiment_lab.errors import UserError

Groups = tuple[tuple[str, Any], ...]  # each with its option, a tuple of options, or None

_OF_SEVERAL = ("logger", "callbacks")  # the groups that can hold several objects at once


@dataclass
class Merged:
    """A job's config before any single key is overridden, with only the parts that it uses."""

    config: Config
    files: list[File] = field(default_factory=list)
    variables: set[str] = field(default_factory=set)  # top-level keys that only ${...} reads
    hydra: dict[str, Any] = field(default_factory=dict)  # Hydra's own settings, by dotted key
    sweep: list[str] = field(default_factory=list)  # the files' sweep, as overrides
    # Of the files' settings, by dotted key:
    applied: set[tuple[str, str]] = field(default_factory=set)  # each with the file's name
    unused: dict[str, str] = field(default_factory=dict)  # to the file's name
    displaced: dict[str, str] = field(default_factory=dict)  # a preset's, for a replaced part


class Merger:
    """Merges the files that a primary config and some groups' options lead to.

    With `only`, the config keeps just those top-level keys, and no model is imported.
    """

    def __init__(self, loader: Loader, name: str, only: Sequence[str]) -> None:
        self.loader, self.name, self.only = loader, name, only
        self.merged = cache(self._merged)
        self._plain = cache(self._merge_as_written)

    def _merged(self, groups: Groups) -> Merged:
        merged = copy.deepcopy(self._plain(groups))
        for file in merged.files:
            self._sift(file, merged, groups)
        if merged.unused or merged.displaced:
            merged.config = self._kept(upgraded(merge(merged.files)), merged.config["choices"])[0]
        return merged

    def _merge_as_written(self, groups: Groups) -> Merged:
        files, options = files_for(self.loader, self.name, groups)
        whole = upgraded(merge(files))
        if "choices" in whole:
            raise UserError(f"{self.name}.yaml is a run's config. Give that file to --config.")
        if "learner" not in whole:
            raise UserError(
                f"{self.name}.yaml names no learner. Begin it with 'defaults: [config, _self_]'."
            )
        _check_lists(files, options)
        choices = {
            group: "+".join(option) if isinstance(option, list) else option
            for group, option in options.items()
            if option and re.fullmatch(r"[\w.-]+", group) and group != "learner"
        }
        config, variables = self._kept(whole, choices)
        merged = Merged(config, files, variables)
        for file in files:
            _read_hydra(file, merged)
        return merged

    def _default_learner(self) -> str:
        return upgraded(merge(self.loader.defaults(self.name, [])[0]))["learner"]["_target_"]

    def _kept(self, whole: Config, choices: dict[str, str]) -> tuple[Config, set[str]]:
        """The top-level keys that the run, its learner or an interpolation reads."""
        text, custom = str(whole), whole.keys() - _built_in_keys() - {"hydra"}
        variables = {key for key in custom if re.search(rf"[{{:]{re.escape(str(key))}[.}},]", text)}
        if not self.only:
            used = {"learner", *settings_of(RunSettings), *learner_keys(whole["learner"])}
        elif whole["learner"]["_target_"] == self._default_learner():
            used = {*self.only}  # the default learner takes them all, and is slow to import
        else:
            used = {*self.only} & {*settings_of(RunSettings), *learner_keys(whole["learner"])}
        variables -= used
        dropped = whole.keys() - used - variables
        config = {key: node for key, node in whole.items() if key not in dropped}
        choices = {group: option for group, option in choices.items() if group not in dropped}
        return {"choices": choices, **config}, variables

    def _sift(self, file: File, merged: Merged, groups: Groups) -> None:
        """Take out of the file what the job cannot use, and note why."""
        where, own = f"{file.name}.yaml", tuple(each for each in groups if each[0] == file.group)
        for key, value, holder, name in list(_settings(file)):
            top = key.partition(".")[0]
            if holder is not None and "." in str(name) and _is_dotted_setting(key, name, merged):
                raise UserError(
                    f"{where}: YAML does not split '{name}' at its dots. Write one level to a line."
                )
            if self._is_excused(file, key, merged):
                continue
            if top in merged.config["choices"] and key == top and isinstance(value, str) and holder:
                raise UserError(
                    f"{where}: '{top}' is a config group. "
                    f"Choose it under 'defaults:', as '- override /{top}: {value}'."
                )
            is_choice = holder is None
            fits = _fits(merged, key, value, is_choice)
            if fits and not self._is_of_replaced_class(file, top, merged, own):
                merged.applied.add((key, where))
                continue
            # A built-in preset stays usable when the command replaces one of its parts.
            if (BUILT_IN / where).exists() and _fits(self._plain(own), key, value, is_choice):
                merged.displaced[key] = where
            elif fits or is_choice or annotation(merged.config, key) is None:
                merged.unused[key] = where
            else:
                continue  # a wrong value, which the check will name unless it is overridden
            if holder is not None:
                del holder[name]

    def _is_of_replaced_class(self, file: File, top: str, merged: Merged, own: Groups) -> bool:
        """Whether the file would put its class over another option that the command has chosen."""
        earlier = {each.group for each in merged.files[: merged.files.index(file)]} - {file.group}
        if top not in earlier or "_target_" not in _node(file, top):
            return False
        return merged.config["choices"].get(top) != self._plain(own).config["choices"].get(top)

    def _is_excused(self, file: File, key: str, merged: Merged) -> bool:
        """Whether the setting is Hydra's, or only a default for the jobs that can use it."""
        top, _, rest = key.partition(".")
        if key == file.package and not file.content.get(key):  # an option that sets nothing
            return True
        if is_hydra_key(key) or key in ("learner", "learner_settings"):
            return True
        if self.only:
            return top not in self.only or top not in merged.config
        if top == "learner":  # which also holds values for other files to refer to
            return (
                file.group == "learner" or rest == "adam_lr" or f"${{{key}}}" in str(merged.config)
            )
        is_primary = not file.group and "learner" in file.chooses
        if is_primary and top in _built_in_keys():
            return True  # the check of the values judges what is left of them
        is_base = file.name.rpartition("/")[2].startswith("_")
        gives_defaults = is_base or file.group in ("learner", top)
        return gives_defaults and top not in merged.config and top in _built_in_keys()


def files_for(loader: Loader, name: str, groups: Groups) -> tuple[list[File], dict[str, Any]]:
    """The files of a primary config with those options, in order; and every group's option."""
    files, options = loader.defaults(name, [])
    words, left = list[str](), dict(groups)
    while left:
        # Hydra wants a + before a group that no defaults list names, so those come last.
        named = [group for group in left if group in options]
        for group in named or [next(iter(left))]:
            if (option := left.pop(group)) is None:
                words += [f"~{group}"] if options.get(group) else []
            else:
                value = list(option) if isinstance(option, tuple) else option
                words.append(("" if named else "+") + str(Override(group, value)))
        files, options = loader.defaults(name, words)
    for file in files:  # Hydra does not count a list among its choices
        options |= {
            g: o for g, o in file.chooses.items() if isinstance(o, list) and g not in options
        }
    for group, option in groups:
        if option is None or isinstance(option, tuple):
            options[group] = option and list(option)
    return [_beside_others(file, files) for file in files], options


def _beside_others(file: File, files: Sequence[File]) -> File:
    """Where several loggers or callbacks are listed, each one's class goes under its own name."""
    group = file.group
    family = {each.name: each for each in files if each.group == group == each.package}
    if group not in _OF_SEVERAL or file.name not in family:
        return file
    option = file  # or the one that takes this file as its base
    while sum(each.parent == option.parent for each in family.values()) < 2:
        if option.parent not in family:
            return file
        option = family[option.parent]
    own = [each for each in family.values() if option.name in (each.name, each.parent)]
    if not any("_target_" in _node(each, group) for each in own):
        return file  # it names its objects itself
    name = option.name.rpartition("/")[2]
    return replace(file, package=f"{group}.{name}", content={group: {name: _node(file, group)}})


def package_advice(key: str, where: str) -> str:
    """Help for a setting that has landed under its file's group, where nothing reads it."""
    group = where.partition("/")[0]
    return GLOBAL_PACKAGE if key.startswith(f"{group}.") and group not in _built_in_keys() else ""


@cache
def _built_in_keys() -> set[str]:
    """The top-level keys that some built-in learner, or every run, has."""
    primary = yaml.safe_load((BUILT_IN / "config.yaml").read_text(encoding="utf-8"))
    return {*primary, *find_groups(), *WIRING} - {"experiment", "search", "defaults"}


def merge(files: Sequence[File]) -> Config:
    """One config from several files, of which the later take precedence."""
    try:
        contents = (OmegaConf.create(file.content) for file in files)
        whole: Any = OmegaConf.to_container(OmegaConf.unsafe_merge(*contents))
    except (OmegaConfBaseException, TypeError) as error:
        raise UserError(f"The config cannot be composed. {str(error).splitlines()[0]}") from error
    return whole


def _node(file: File, top: str) -> Config:
    return node if isinstance(node := file.content.get(top), dict) else {}


def _settings(file: File) -> Iterator[tuple[str, Any, Any, Any]]:
    """Each key and value of a file, with the mapping that holds it and its name there.

    A choice of a group's option has no mapping.
    """
    yield from ((group, option, None, None) for group, option in file.chooses.items() if option)
    yield from _leaves(file.content, "")


def _leaves(node: Config, prefix: str) -> Iterator[tuple[str, Any, Any, Any]]:
    for name, value in node.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value, node, name


def _fits(merged: Merged, key: str, value: Any, is_choice: bool) -> bool:
    if is_choice:  # one that is nested or has a package is judged by its file's keys
        return key in merged.config["choices"] or key not in {*_built_in_keys(), "search"}
    hint = annotation(merged.config, key)
    is_open = "${" in str(value) or value in ("???", {})
    return hint is not None and (is_open or is_valid(value, hint))


def _is_dotted_setting(key: str, name: str, merged: Merged) -> bool:
    """Whether a name with dots stands where settings do, and not among a mapping's entries."""
    return key == name or is_object(select(merged.config, key.removesuffix(f".{name}")))


def _check_lists(files: Sequence[File], options: dict[str, Any]) -> None:
    """Several options of one group are merged, so that all but one class would be lost."""
    for group, option in options.items():
        if isinstance(option, list):
            named = [f for f in files if f.group == group and "_target_" in _node(f, group)]
            if len({_node(file, group)["_target_"] for file in named}) > 1:
                raise UserError(
                    f"{group}=[{','.join(option)}] would merge several classes into one. "
                    f"Choose one, or sweep them: -m {group}={','.join(option)}"
                )


def _read_hydra(file: File, merged: Merged) -> None:
    for key, value, _, _ in _settings(file):
        if key.startswith(f"{SWEEPER_PARAMS}."):
            name = key.removeprefix(f"{SWEEPER_PARAMS}.")
            word = f"{name}={value}" if isinstance(value, str) else str(Override(name, value))
            merged.sweep.append(word)
        elif is_hydra_key(key):
            check_hydra_setting(key, value, f"{file.name}.yaml: ")
            merged.hydra[key] = value
