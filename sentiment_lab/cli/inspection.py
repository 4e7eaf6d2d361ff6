"""What `--cfg`, `--info` and `--hydra-help` print instead of training."""

from typing import Any

import yaml
from omegaconf import OmegaConf

from sentiment_lab.config.compose import Composed, Composer
from sentiment_lab.config.hydra_settings import HELP
from sentiment_lab.config.resolved import Config
from sentiment_lab.errors import UserError, suggest
from sentiment_lab.experiment.job import Job
from sentiment_lab.experiment.launchers import Launcher
from sentiment_lab.experiment.plan import Plan
from sentiment_lab.terminal import print_table


def print_configs(plan: Plan, what: str, resolve: bool, package: str | None) -> int:
    """One YAML document for each job, with its own settings, Hydra's, or all."""
    launcher = OmegaConf.to_container(Launcher(plan).config.hydra.launcher)
    hydra = {"launcher": launcher, "sweep" if plan.is_sweep else "run": {"dir": plan.named_folder}}
    configs = [job.config for job in plan.jobs]
    if not resolve:
        composer = plan.planner().composer
        configs = [_composed(job, composer).written for job in plan.jobs]
    if what != "job":
        configs = (
            [each | {"hydra": hydra} for each in configs] if what == "all" else [{"hydra": hydra}]
        )
    parts = _parts(configs, package) if package else configs
    print(yaml.safe_dump_all(parts, sort_keys=False, allow_unicode=True), end="")
    return 0


def print_info(plan: Plan, what: str) -> int:
    """Where files are looked for, and those that each job is merged from, in order."""
    composer = plan.planner().composer
    if what != "defaults":
        print("Config search path")
        for provider, place in composer.loader.search_path():
            print(f"  {provider:<8}{place}")
    for job in plan.jobs if what != "searchpath" else []:
        print(f"\nDefaults list of {job.title}")
        files = _composed(job, composer).merged.files
        rows = [(f.name, f.package or "_global_", f.parent or "", f.provider) for f in files]
        rows = rows or [(str(plan.saved), "_global_", "", "--config")]
        print_table(("file", "package", "parent", "from"), rows, left=4)
    return 0


def print_hydra_help() -> int:
    """The settings of Hydra's own that take effect."""
    for key, meaning in HELP.items():
        print(f"{key:<22}{meaning}")
    return 0


def _composed(job: Job, composer: Composer) -> Composed:
    return composer.compose([axis[0] for axis in composer.parse(job.overrides, False).values()])


def _parts(configs: list[Config], package: str) -> list[Any]:
    parts: list[Any] = configs
    for name in package.split("."):
        nodes = [each for each in parts if isinstance(each, dict)]
        if not (parts := [each[name] for each in nodes if name in each]):
            nearest = suggest(name, (str(key) for each in nodes for key in each))
            raise UserError(f"The config has no part '{package}'. {nearest}")
    return parts
