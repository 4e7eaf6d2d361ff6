"""From one job's overrides to its resolved config, which names only what its model uses."""

import copy
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from sentiment_lab.config.checks import check_values
from sentiment_lab.config.groups import find_groups
from sentiment_lab.config.overrides import Override, is_path
from sentiment_lab.config.resolved import (
    Config,
    RunSettings,
    assign,
    flatten,
    target_of,
    with_current_paths,
)
from sentiment_lab.errors import UserError, suggest
from sentiment_lab.registry import make_importable

# Filled in from the data, never from a config.
_DERIVED = {"input_dim", "vocabulary_size", "classes"}

OmegaConf.register_new_resolver("if", lambda test, yes, no: yes if test else no, replace=True)


@dataclass(frozen=True)
class Composed:
    config: Config
    used: list[Override]  # the overrides that apply to this job
    keys: set[str]  # all that it would accept


class Composer:
    def __init__(self, config_dir: Path | None = None) -> None:
        setup_globals()
        search_path = create_config_search_path("pkg://sentiment_lab_conf")
        if config_dir:
            if not config_dir.is_dir():
                raise UserError(f"There is no folder '{config_dir}'. Check --config-dir.")
            assert isinstance(search_path, ConfigSearchPathImpl)
            # First, so that a user's file replaces a built-in one of the same name.
            search_path.prepend("user", f"file://{config_dir.resolve()}")
            make_importable(config_dir)
        self.loader = ConfigLoaderImpl(search_path)
        self.groups = find_groups(config_dir)
        self._chosen = cache(self._choose)

    def options(self, group: str) -> list[str]:
        return self.groups.get(group, [])

    def load(self, name: str, overrides: Sequence[str], mode: RunMode = RunMode.RUN) -> DictConfig:
        try:
            return self.loader.load_configuration(name, list(overrides), mode, from_shell=False)
        except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
            cause = str(error).partition("\nConfig search path")[0].strip()
            raise UserError(f"The config cannot be composed. {cause}") from error

    def read(self, group: str, option: str) -> Config:
        """One file as it is written."""
        try:
            found = self.loader.repository.load_config(f"{group}/{option}.yaml")
        except (OmegaConfBaseException, yaml.YAMLError) as error:
            raise UserError(f"Cannot read {group}/{option}.yaml. {error}") from error
        content: Any = found and OmegaConf.to_container(found.config)
        return content or {}

    def compose(
        self, overrides: Sequence[Override], saved: Config | None = None, only: Sequence[str] = ()
    ) -> Composed:
        """`saved` takes the place of the config groups; `only` keeps some top-level keys."""
        groups = {each.key: each.value for each in overrides if each.key in self.groups}
        if saved is not None and groups:
            raise UserError(
                f"A saved config has already chosen its {next(iter(groups))}. "
                "Override single keys, or leave out --config."
            )
        if "dataset" not in groups and any(e.key == "dataset.path" and e.value for e in overrides):
            groups["dataset"] = "file"
        config = copy.deepcopy(saved or self._chosen(tuple(groups.items())))
        config.setdefault("refit", False)
        if only:
            config = {key: config[key] for key in ("choices", *only) if key in config}
        keys = _keys(config)
        used = [each for each in overrides if each.key in keys or _is_entry(each.key, keys)]
        for each in used:
            if each.key not in self.groups:
                assign(config, each.key, each.value)
        return Composed(_resolved(config), used, keys)

    def _choose(self, groups: tuple[tuple[str, Any], ...]) -> Config:
        for group, option in groups:
            if group == "dataset" and Path(str(option)).suffix:
                raise UserError(f"dataset takes a built-in name. Write dataset.path={option}.")
            if option not in self.options(group) and (
                option or group not in ("experiment", "search")
            ):
                raise UserError(
                    f"There is no {group} '{option}'. {suggest(option, self.options(group))}"
                )
        config = self._load_groups(dict(groups))
        choices = config["choices"]
        if "experiment" in choices and "model" in dict(groups):
            # A preset's settings for its own CNN, say, mean nothing to a GRU chosen in its place.
            own = self._load_groups({"experiment": choices["experiment"]})["choices"]["model"]
            if own != choices["model"]:
                config["model"] = self._load_groups({"model": choices["model"]})["model"]
        return config

    def _load_groups(self, groups: dict[str, Any]) -> Config:
        chosen = [f"{group}={option}" for group, option in groups.items() if option]
        composed = self.load("config", chosen)
        choices = composed.hydra.runtime.choices
        config = with_current_paths(OmegaConf.to_container(composed))
        unused = {"hydra", *config.pop("learner_settings")} - set(config["learner"]["uses"])
        return {
            "choices": {g: choices[g] for g in self.groups if choices.get(g) and g not in unused},
            **{key: value for key, value in config.items() if key not in unused},
        }


def _keys(config: Config) -> set[str]:
    """The keys in the config, and every other argument of the classes that it names."""
    keys = set(flatten(config)) | set(config["choices"]) | {"experiment", "search"}
    for name, node in config.items():
        if name != "learner" and (target := target_of(node)):
            keys |= {f"{name}.{argument}" for argument in inspect.signature(target).parameters}
    return {key for key in keys if key.rpartition(".")[2] not in _DERIVED}


def _is_entry(key: str, keys: set[str]) -> bool:
    """Whether the key names one entry of a mapping, as dataset.label_map.1 does."""
    return key.count(".") > 1 and ".".join(key.split(".")[:2]) in keys


def _is_encoder_folder(key: str, value: str) -> bool:
    return key == "model.name" and Path(str(value)).expanduser().is_dir()


def _resolved(config: Config) -> Config:
    try:
        resolved: Any = OmegaConf.to_container(
            OmegaConf.create(config), resolve=True, throw_on_missing=True
        )
    except OmegaConfBaseException as error:
        raise UserError(f"The config cannot be resolved: {str(error).splitlines()[0]}.") from error
    for key, value in flatten(resolved).items():
        # A resume may start in another folder.
        if value and (is_path(key) or _is_encoder_folder(key, value)):
            assign(resolved, key, _absolute(value))
    return resolved


def _absolute(path: Any) -> str | list[Any]:
    if isinstance(path, list):
        return list(map(_absolute, path))
    return str(Path(str(path)).expanduser().absolute())


_composer = cache(Composer)


def resolve(overrides: Mapping[str, Any], config_dir: Path | None = None) -> Config:
    """The checked config of one job, from Python values by dotted key. No data is needed."""
    composed = _composer(config_dir).compose([Override(*each) for each in overrides.items()])
    if unused := overrides.keys() - {each.key for each in composed.used}:
        key = min(unused)
        raise UserError(f"'{key}' is not a setting of this model. {suggest(key, composed.keys)}")
    check_values(composed.config, [RunSettings, target_of(composed.config["learner"])])
    return composed.config
