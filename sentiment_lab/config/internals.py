"""All that is asked of Hydra's private modules, so that a new Hydra can break only this file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import CachingConfigRepository
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.utils import create_config_search_path
from hydra.core.default_element import GroupDefault
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.plugins.launcher import Launcher
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from sentiment_lab.config.hydra_settings import advice_on
from sentiment_lab.errors import UserError


@dataclass(frozen=True)
class File:
    """One YAML file of a defaults list."""

    name: str  # such as model/cnn
    package: str  # where its keys go; empty for the top level
    parent: str | None  # the file that lists it
    provider: str  # the entry of the search path that holds it
    content: dict[str, Any]  # placed under the package
    chooses: dict[str, Any]  # the option that its own defaults list names for each group

    @property
    def group(self) -> str:
        """The top folder that the file is in; empty for a primary config."""
        return self.name.partition("/")[0] if "/" in self.name else ""


class Loader:
    """Reads YAML files from Hydra's search path, each of them once."""

    def __init__(self, config_dir: Path | None) -> None:
        setup_globals()
        search_path = create_config_search_path("pkg://sentiment_lab_conf")
        if config_dir:
            assert isinstance(search_path, ConfigSearchPathImpl)
            # First, so that a user's file replaces a built-in one of the same name.
            search_path.prepend("user", f"file://{config_dir.resolve()}")
        self._loader = ConfigLoaderImpl(search_path)
        self._repository = CachingConfigRepository(self._loader.repository)

    def search_path(self) -> list[tuple[str, str]]:
        """The provider and the place of each source of files, in the order that they are tried."""
        return [(each.provider, each.full_path()) for each in self._loader.get_sources()]

    def defaults(self, name: str, choices: Sequence[str]) -> tuple[list[File], dict[str, Any]]:
        """The files to merge, in order and without Hydra's own; and each group's option."""
        with _explained():
            words = OverridesParser.create().parse_overrides(list(choices))
            found = create_defaults_list(self._repository, name, words, True, False)
            files = [
                self.file(str(each.config_path), each.package or "", each.parent)
                for each in found.defaults
                if not str(each.config_path).startswith("hydra/")
            ]
        return files, dict(found.overrides.known_choices)

    def file(self, name: str, package: str = "", parent: str | None = None) -> File:
        """One file as it is written."""
        with _explained():
            found = self._repository.load_config(name)
        content: Any = found and OmegaConf.to_container(found.config)
        if found is None or not isinstance(content, dict):
            raise UserError(f"{name}.yaml holds no settings. Write a 'key: value' on each line.")
        for key in reversed(package.split(".") if package else []):
            content = {key: content}
        listed = (each for each in found.defaults_list or [] if isinstance(each, GroupDefault))
        chooses = {str(each.group).lstrip("/"): each.value for each in listed}
        return File(name, package, parent, found.provider, content, chooses)

    def for_launcher(self, words: Sequence[str]) -> DictConfig:
        """Hydra's whole config for a sweep, as its launchers want it."""
        with _explained():
            return self._loader.load_configuration("launch", list(words), RunMode.MULTIRUN, False)

    def launcher(self, config: DictConfig, task: Callable[[DictConfig], None]) -> Launcher:
        """The launcher plugin that `config` names, set up to call `task` for each job."""
        return Plugins.instance().instantiate_launcher(
            hydra_context=HydraContext(self._loader, Callbacks()), task_function=task, config=config
        )


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        cause = str(error).partition("\nConfig search path")[0].strip()
        raise UserError(f"The config cannot be composed. {cause}{advice_on(cause)}") from error
