"""A resolved config, and the objects that it describes."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from hydra.errors import InstantiationException
from hydra.utils import instantiate

from sentiment_lab.errors import UserError
from sentiment_lab.importing import quick_imports
from sentiment_lab.migrations import current_path
from sentiment_lab.scoring.metrics import Metric
from sentiment_lab.settings import Seed, Share

Config = dict[str, Any]


@dataclass(frozen=True)
class RunSettings:
    """The top-level keys that every run has, whatever its learner."""

    seed: Seed
    output_dir: str
    metric: Metric | None
    score_test: bool
    threshold: Share | None
    refit: bool = False


def read_config(path: Path) -> Config:
    try:
        config = yaml.safe_load(path.read_text(encoding="utf-8"))
    except (yaml.YAMLError, ValueError):
        config = None
    if not isinstance(config, dict) or not {"choices", "learner"} <= config.keys():
        raise UserError(f"'{path}' is not a run's config. Give --config the config.yaml of a run.")
    return with_current_paths(config)


def flatten(config: Config) -> dict[str, Any]:
    """The settings by dotted key, without the wiring."""
    flat: dict[str, Any] = {}
    for name, node in config.items():
        if name in ("choices", "learner"):
            continue
        if isinstance(node, dict):
            flat |= {f"{name}.{key}": value for key, value in arguments_of(node).items()}
        else:
            flat[name] = node
    return flat


def assign(config: Config, key: str, value: Any) -> None:
    *parents, name = key.split(".", 2)
    for parent in parents:
        config[parent] = config.get(parent) or {}
        config = config[parent]
    config[name] = value


def arguments_of(node: Config) -> Config:
    return {key: value for key, value in node.items() if not key.startswith("_")}


def target_of(node: Any) -> Callable[..., Any] | None:
    return _locate(node["_target_"]) if isinstance(node, dict) and "_target_" in node else None


def build(node: Config) -> Any:
    try:
        return instantiate(node, _convert_="all")
    except InstantiationException as error:
        raise error.__cause__ or error from None


def build_learner(config: Config) -> Any:
    learner = config["learner"]
    return build({"_target_": learner["_target_"], **{key: config[key] for key in learner["uses"]}})


@cache
def _locate(path: str) -> Callable[..., Any]:
    try:
        with quick_imports():
            return pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(
            f"Cannot import '{path}' ({error}). Check its _target_; "
            "a module of your own belongs in the folder given to --config-dir."
        ) from error


def with_current_paths(node: Any) -> Any:
    """A copy of a config, or of any part of one, that names each class where it is today."""
    if isinstance(node, list):
        return list(map(with_current_paths, node))
    if not isinstance(node, dict):
        return node
    return {
        key: current_path(value) if key == "_target_" else with_current_paths(value)
        for key, value in node.items()
    }
