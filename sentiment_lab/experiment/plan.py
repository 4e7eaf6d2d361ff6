"""A plan: the resolved, checked config of every job, saved before the first one starts."""

import itertools
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path

import yaml

from sentiment_lab.cache import digest
from sentiment_lab.errors import UserError, suggest
from sentiment_lab.experiment.checking import check
from sentiment_lab.experiment.composing import GROUPS, Composed, Composer
from sentiment_lab.experiment.config import Config, build, flatten
from sentiment_lab.experiment.overrides import Override, command_line, is_path, parse
from sentiment_lab.experiment.space import Interval, Point, Search, Space, read_search
from sentiment_lab.files import read_json, write_json
from sentiment_lab.importing import import_extra
from sentiment_lab.runs.record import RECORD_FILE, Record

PLAN_FILE = "plan.json"

_UNSCORED = Override("score_test", False)


@dataclass(frozen=True)
class Job:
    name: str  # its folder within the plan's; "." for a run on its own
    title: str  # what sets it apart from the other jobs
    overrides: list[str]
    command: str
    config: Config
    point: Point = field(default_factory=dict)  # a trial's place in its search's space
    cutoffs: list[float] = field(default_factory=list)  # by epoch, the score needed to go on

    def record(self, folder: Path) -> Record | None:
        """None until it has started; `folder` is the plan's."""
        run = folder / self.name
        return Record.read(run) if (run / RECORD_FILE).exists() else None

    def scored_on_test(self) -> "Job":
        return replace(
            self,
            overrides=self.overrides[:-1],  # a trial's last is score_test=false
            command=self.command.removesuffix(f" {_UNSCORED}"),
            config=self.config | {"score_test": True},
        )


@dataclass(frozen=True)
class Plan:
    jobs: list[Job]  # a search adds to them
    launcher: list[str]  # overrides for Hydra's launcher
    config_dir: str | None
    saved: str | None = None  # the config.yaml that the jobs start from
    search: Search | None = None

    @property
    def code(self) -> Path | None:
        return Path(self.config_dir) if self.config_dir else None

    @property
    def is_sweep(self) -> bool:
        return self.jobs[0].name != "."

    def write(self, folder: Path) -> None:
        write_json(folder / PLAN_FILE, asdict(self))

    @classmethod
    def read(cls, folder: Path) -> "Plan":
        try:
            stored = read_json(folder / PLAN_FILE)
            jobs, search = [Job(**job) for job in stored["jobs"]], stored["search"]
            return cls(**stored | {"jobs": jobs, "search": search and Search(**search)})
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{folder / PLAN_FILE} is damaged. Start the command anew.") from error

    def new_folder(self) -> Path:
        """Make a folder that nothing else has, named by the time and by what is run."""
        configs = [job.config for job in self.jobs]
        datasets = dict.fromkeys(_dataset_name(config) for config in configs)
        models = dict.fromkeys(
            c["choices"].get("experiment", c["choices"]["model"]) for c in configs
        )
        parts = [_slug("+".join(names)) for names in (datasets, models)]
        name = "_".join([f"{datetime.now():%Y-%m-%d_%H%M%S}", *parts])
        name += "_search" if self.search else ""
        for attempt in itertools.count(1):
            folder = Path(configs[0]["output_dir"], name + (f"_{attempt}" if attempt > 1 else ""))
            folder.parent.mkdir(parents=True, exist_ok=True)
            try:
                folder.mkdir()
            except FileExistsError:
                continue
            return folder
        raise AssertionError


class Planner:
    """Turns overrides into checked jobs."""

    def __init__(self, config_dir: str | None, saved: str | None) -> None:
        self.composer = Composer(Path(config_dir) if config_dir else None)
        self.saved = _read_config(Path(saved)) if saved else None
        paths = {"config-dir": config_dir, "config": saved}
        self.flags = [f"--{flag}={path}" for flag, path in paths.items() if path]

    def grid(self, words: Sequence[str], sweep: bool) -> list[Job]:
        """Every combination of the overrides' values; those that come out the same, once."""
        axes = parse(words, sweep, self.composer.options)
        if len(axes.get("output_dir", ())) > 1:
            raise UserError("A sweep has one folder. Give output_dir one value, without commas.")
        composed = self._checked(itertools.product(*axes.values()), axes)
        distinct: dict[str, Composed] = {}
        for each in composed:
            distinct.setdefault(digest(each.config), each)
        jobs = []
        for number, each in enumerate(distinct.values(), 1):
            apart = _apart(each, [key for key, values in axes.items() if len(values) > 1])
            name = f"{number:0{len(str(len(distinct)))}}_{_slug('_'.join(map(_brief, apart)))}"
            jobs.append(self._job(name if sweep else ".", apart, each))
        return jobs

    def first_trial(self, search: Search) -> Job:
        """The defaults, as far as the space has them. Checks the space's extremes on the way."""
        space = search.space(self.composer)
        groups = {key: each.extremes for key, each in space.dimensions.items() if key in GROUPS}
        others = {key: each.extremes for key, each in space.dimensions.items() if key not in GROUPS}
        choices = [dict(zip(groups, c, strict=True)) for c in itertools.product(*groups.values())]
        points = [
            chosen | {key: ends[turn % len(ends)] for key, ends in others.items()}
            for chosen in choices
            for turn in range(max(map(len, others.values()), default=1))
        ]
        keys = [*(each.key for each in space.fixed), *space.dimensions]
        self._checked(map(space.overrides, points), keys)
        plain = self.composer.compose(space.overrides(choices[0]), self.saved).config
        search.score_test, defaults = plain["score_test"], flatten(plain) | plain["choices"]
        for key, each in space.dimensions.items():
            if isinstance(each, Interval) and not each.step and type(defaults.get(key)) is int:
                raise UserError(f"'{key}' takes whole numbers. Write int(interval(LOW, HIGH)).")
        point = {key: each.nearest(defaults.get(key)) for key, each in space.dimensions.items()}
        return self.trial(space, point, 1)

    def trial(self, space: Space, point: Point, number: int) -> Job:
        overrides = [each for each in space.overrides(point) if each.key != _UNSCORED.key]
        (composed,) = self._checked([[*overrides, _UNSCORED]])
        job = self._job(f"trial_{number:03}", _apart(composed, point), composed)
        return replace(job, point=point)

    def _checked(
        self, combinations: Iterable[Sequence[Override]], keys: Iterable[str] = ()
    ) -> list[Composed]:
        """Each of `keys` must apply to one of the combinations."""
        composed = [self.composer.compose(each, self.saved) for each in combinations]
        used = {override.key for job in composed for override in job.used}
        known = set().union(*(job.keys for job in composed))
        models = ", ".join(dict.fromkeys(job.config["choices"]["model"] for job in composed))
        if unused := [key for key in keys if key not in used]:
            raise UserError(
                "\n".join(
                    f"'{key}' is not a setting of model={models}. "
                    + (suggest(key, known) or "--cfg lists the settings.")
                    for key in unused
                )
            )
        for each in composed:
            check(each.config)
            build(each.config["logger"])
        return composed

    def _job(self, name: str, apart: Sequence[Override], composed: Composed) -> Job:
        overrides = list(map(str, composed.used))
        command = command_line([*self.flags, *overrides])
        return Job(name, " ".join(map(str, apart)), overrides, command, composed.config)


def make_plan(
    words: Sequence[str], sweep: bool, config_dir: Path | None = None, config: Path | None = None
) -> Plan:
    """The jobs of a run or a sweep, or the first trial of a search."""
    code, saved = (str(path.absolute()) if path else None for path in (config_dir, config))
    planner = Planner(code, saved)
    launcher = [word for word in words if is_launcher_word(word)]
    words = [word for word in words if word not in launcher]
    if search := read_search(words, planner.composer):
        import_extra("optuna", "search")
    jobs = [planner.first_trial(search)] if search else planner.grid(words, sweep)
    return Plan(jobs, launcher, code, saved, search)


def records(plan: Plan, folder: Path) -> list[Record | None]:
    """Each job's record, if it has started."""
    return [job.record(folder) for job in plan.jobs]


def is_done(record: Record | None) -> bool:
    return record is not None and record.status in ("finished", "pruned")


def is_launcher_word(word: str) -> bool:
    return re.match(r"\+{0,2}hydra[./]", word) is not None


def _apart(composed: Composed, varied: Collection[str]) -> list[Override]:
    model = Override("model", composed.config["choices"]["model"])
    return [each for each in composed.used if each.key in varied] or [model]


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
