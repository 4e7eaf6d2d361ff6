"""From a config as it is written to plain values: `${...}` is resolved, and paths are absolute."""

import copy
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from sentiment_lab.config.declared import annotation, is_free_text, is_name_or_folder, is_path
from sentiment_lab.config.hydra_settings import FOLDERS
from sentiment_lab.config.overrides import escape, exists
from sentiment_lab.config.resolved import WIRING, Config, children, holds_objects
from sentiment_lab.errors import UserError

OmegaConf.register_new_resolver("if", lambda test, yes, no: yes if test else no, replace=True)

_OF_HYDRA = "${hydra:...} knows runtime.cwd, runtime.choices, job.name and job.override_dirname."


class Interpolator:
    """Resolves the configs of one command, in all of which `${now:...}` is the same moment."""

    def __init__(self) -> None:
        self._moments: dict[str, Any] = {}

    def resolved(
        self, config: Config, hydra: dict[str, Any], overrides: list[str]
    ) -> tuple[Config, dict[str, Any]]:
        """A job's config and Hydra's own settings. `overrides` are the job's."""
        config, hydra = copy.deepcopy(config), dict(hydra)
        for holder, name, key in _texts(config, hydra):
            if "${" in (text := holder[name]):
                literal = is_free_text(key) or (_is_a_path(config, key, text) and _is_real(text))
                holder[name] = escape(text) if literal else text.replace("${hydra:", "${hydra.")
        config["hydra"] = {
            "settings": list(hydra.values()),
            "runtime": {"cwd": escape(os.fspath(Path.cwd())), "choices": config["choices"]},
            "job": {"name": "sentiment_lab", "override_dirname": _dirname(overrides)},
        }
        config = self._resolve(config)
        hydra = dict(zip(hydra, config.pop("hydra")["settings"], strict=True))
        for holder, name, key in _texts(config, hydra):
            if _is_a_path(config, key, holder[name]):  # a resume may start in another folder
                holder[name] = str(Path(holder[name]).expanduser().absolute())
        return config, hydra

    def _resolve(self, config: Config) -> Any:
        try:
            node = OmegaConf.create(config)
            OmegaConf.get_cache(node).update(self._moments)
            plain = OmegaConf.to_container(node, resolve=True, throw_on_missing=True)
        except OmegaConfBaseException as error:
            cause = str(error).splitlines()[0]
            remedy = _OF_HYDRA if "'hydra." in cause else r"For the characters ${, write \${."
            remedy = "Give it a value." if "mandatory" in cause else remedy
            raise UserError(f"The config cannot be resolved: {cause}. {remedy}") from error
        self._moments["now"] = OmegaConf.get_cache(node)["now"]
        return plain


def _dirname(overrides: list[str]) -> str:
    words = (word for word in sorted(overrides) if "${" not in word)
    return ",".join(re.sub(r"[/\\]+", "-", word) for word in words)


def _is_real(path: str) -> bool:
    """Whether there is a file or folder of that name, as far as its last `${`."""
    start = re.match(r".*\$\{[^/]*", path, re.DOTALL)
    return start is not None and exists(start[0])


def _is_a_path(config: Config, key: str, text: str) -> bool:
    if not text or "://" in text:
        return False
    hint = annotation(config, key)
    return key in FOLDERS or is_path(hint) or (is_name_or_folder(hint) and exists(text))


def _texts(config: Config, hydra: dict[str, Any]) -> Iterator[tuple[Any, Any, str]]:
    """Each text's container, its place in that, and the key of the setting that it is part of."""
    for node in (config, hydra):
        for name in node:
            if name not in WIRING:
                yield from _texts_in(node, name, name)


def _texts_in(holder: Any, name: Any, key: str) -> Iterator[tuple[Any, Any, str]]:
    value = holder[name]
    if isinstance(value, str):
        yield holder, name, key
    elif isinstance(value, dict | list):
        is_one_setting = isinstance(value, list) and not holds_objects(value)
        for inner, _ in children(value):
            yield from _texts_in(value, inner, key if is_one_setting else f"{key}.{inner}")
