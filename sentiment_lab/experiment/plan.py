"""A plan: the resolved, checked config of every job, saved before the first one starts."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

import yaml

from sentiment_lab.cache import digest
from sentiment_lab.errors import UserError, suggest
from sentiment_lab.experiment.checking import check
from sentiment_lab.experiment.composing import Composer
from sentiment_lab.experiment.config import Config
from sentiment_lab.experiment.overrides import Override, command_line, is_path, parse
from sentiment_lab.files import read_json, write_json

PLAN_FILE = "plan.json"


@dataclass(frozen=True)
class Job:
    name: str  # its folder within the plan's; "." for a run on its own
    title: str  # what sets it apart from the other jobs
    overrides: list[str]
    command: str
    config: Config


@dataclass(frozen=True)
class Plan:
    jobs: list[Job]
    launcher: list[str]  # overrides for Hydra's launcher
    config_dir: str | None

    @property
    def is_sweep(self) -> bool:
        return self.jobs[0].name != "."

    def write(self, folder: Path) -> None:
        write_json(folder / PLAN_FILE, asdict(self))

    @classmethod
    def read(cls, folder: Path) -> "Plan":
        try:
            stored = read_json(folder / PLAN_FILE)
            return cls(**stored | {"jobs": [Job(**job) for job in stored["jobs"]]})
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{folder / PLAN_FILE} is damaged. Start the command anew.") from error

    def new_folder(self) -> Path:
        """Make a folder that nothing else has, named by the time and by what is run."""
        configs = [job.config for job in self.jobs]
        datasets = dict.fromkeys(_dataset_name(config) for config in configs)
        models = dict.fromkeys(
            c["choices"].get("experiment", c["choices"]["model"]) for c in configs
        )
        name = f"{datetime.now():%Y-%m-%d_%H%M%S}_{_slug('+'.join(datasets))}_{_slug('+'.join(models))}"
        for attempt in itertools.count(1):
            folder = Path(configs[0]["output_dir"], name + (f"_{attempt}" if attempt > 1 else ""))
            folder.parent.mkdir(parents=True, exist_ok=True)
            try:
                folder.mkdir()
            except FileExistsError:
                continue
            return folder
        raise AssertionError


def make_plan(
    words: Sequence[str], sweep: bool, config_dir: Path | None = None, config: Path | None = None
) -> Plan:
    """Every combination of the overrides' values; those that come out the same, once."""
    composer, saved = Composer(config_dir), _read_config(config) if config else None
    launcher = [word for word in words if re.match(r"\+{0,2}hydra[./]", word)]
    axes = parse((word for word in words if word not in launcher), sweep, composer.options)
    if len(axes.get("output_dir", ())) > 1:
        raise UserError("A sweep has one folder. Give output_dir one value, without commas.")
    composed = [composer.compose(each, saved) for each in itertools.product(*axes.values())]
    used = {override.key for job in composed for override in job.used}
    keys = set().union(*(job.keys for job in composed))
    models = ", ".join(dict.fromkeys(job.config["choices"]["model"] for job in composed))
    if unused := [key for key in axes if key not in used]:
        raise UserError(
            "\n".join(
                f"'{key}' is not a setting of model={models}. "
                + (suggest(key, keys) or "--cfg lists the settings.")
                for key in unused
            )
        )
    flags = [
        f"--{flag}={path.absolute()}"
        for flag, path in (("config-dir", config_dir), ("config", config))
        if path
    ]
    jobs: dict[str, Job] = {}
    for each in composed:
        check(each.config)
        apart = [o for o in each.used if len(axes[o.key]) > 1] or [
            Override("model", each.config["choices"]["model"])
        ]
        overrides = list(map(str, each.used))
        name = f"{len(jobs) + 1:0{len(str(len(composed)))}}_{_slug('_'.join(map(_brief, apart)))}"
        job = Job(
            name if sweep else ".",
            " ".join(map(str, apart)),
            overrides,
            command_line([*flags, *overrides]),
            each.config,
        )
        jobs.setdefault(digest(each.config), job)
    return Plan(list(jobs.values()), launcher, str(config_dir.absolute()) if config_dir else None)


def _read_config(path: Path) -> Config:
    try:
        config = yaml.safe_load(path.read_text(encoding="utf-8"))
    except (yaml.YAMLError, ValueError):
        config = None
    if not isinstance(config, dict) or not {"choices", "learner"} <= config.keys():
        raise UserError(f"'{path}' is not a run's config. Give --config the config.yaml of a run.")
    return config


def _dataset_name(config: Config) -> str:
    option = config["choices"]["dataset"]
    return Path(config["dataset"]["path"]).stem if option == "file" else option


def _brief(override: Override) -> str:
    if is_path(override.key):
        return Path(str(override.value)).stem
    if override.key in ("experiment", "dataset", "model", "tokenizer", "embedding"):
        return str(override.value)
    return f"{override.key.rpartition('.')[2]}-{override.value}"


def _slug(text: str) -> str:
    """Needs no quoting in a shell."""
    return re.sub(r"[^\w.+]+", "-", text)[: 40 if text.isascii() else 20].strip("-.")
