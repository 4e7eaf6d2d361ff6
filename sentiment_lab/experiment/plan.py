"""A plan: the resolved, checked config of every job, saved before the first one starts."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from sentiment_lab.config.resolved import Config, with_current_paths
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.job import Job, slug, stems
from sentiment_lab.experiment.planner import Planner
from sentiment_lab.experiment.recipes.recipe import Recipe, read_recipe
from sentiment_lab.experiment.search.space import Search, read_search
from sentiment_lab.files import read_json, write_json
from sentiment_lab.migrations import FORMAT, format_of
from sentiment_lab.runs.record import Record

PLAN_FILE = "plan.json"


@dataclass(frozen=True)
class Plan:
    jobs: list[Job]  # a search or a recipe adds to them
    launcher: list[str]  # overrides for Hydra's launcher
    config_dir: str | None
    saved: str | None = None  # the config.yaml that the jobs start from
    search: Search | None = None
    recipe: Recipe | None = None

    @property
    def code(self) -> Path | None:
        return Path(self.config_dir) if self.config_dir else None

    @property
    def is_sweep(self) -> bool:
        return self.jobs[0].name != "."

    @property
    def grows(self) -> Search | Recipe | None:
        """What adds to its jobs, and ends by choosing one of them."""
        return self.search or self.recipe

    def write(self, folder: Path) -> None:
        write_json(folder / PLAN_FILE, {"format": FORMAT, **asdict(self)})

    @classmethod
    def read(cls, folder: Path) -> "Plan":
        try:
            stored = with_current_paths(read_json(folder / PLAN_FILE))
            format_of(stored, folder / PLAN_FILE)
            stored.pop("format", None)
            jobs, search = [Job(**job) for job in stored["jobs"]], stored["search"]
            grows = {"search": search and Search(**search), "recipe": Recipe.of(stored["recipe"])}
            return cls(**stored | grows | {"jobs": jobs})
        except (ValueError, KeyError, AttributeError, TypeError) as error:
            raise UserError(f"{folder / PLAN_FILE} is damaged. Start the command anew.") from error

    def new_folder(self) -> Path:
        """Make a folder that nothing else has, named by the time and by what is run."""
        configs = [job.config for job in self.jobs]
        datasets = dict.fromkeys(_dataset_name(config) for config in configs)
        models = dict.fromkeys(
            c["choices"].get("experiment", c["choices"]["model"]) for c in configs
        )
        if self.recipe:
            models = {self.recipe.name: None}
        parts = [slug("+".join(names)) for names in (datasets, models)]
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


def make_plan(
    words: Sequence[str], sweep: bool, config_dir: Path | None = None, config: Path | None = None
) -> Plan:
    """The jobs of a run or a sweep, or the first of a search or a recipe."""
    code, saved = (str(path.absolute()) if path else None for path in (config_dir, config))
    planner = Planner(code, saved)
    launcher = [word for word in words if is_launcher_word(word)]
    words = [word for word in words if word not in launcher]
    if recipe := read_recipe(words, planner):
        return Plan([recipe.job(0, planner)], launcher, code, saved, recipe=recipe)
    search = read_search(words, planner.composer)
    jobs = [planner.first_trial(search)] if search else planner.grid(words, sweep)
    return Plan(jobs, launcher, code, saved, search)


def records(plan: Plan, folder: Path) -> list[Record | None]:
    """Each job's record, if it has started."""
    return [job.record(folder) for job in plan.jobs]


def is_launcher_word(word: str) -> bool:
    return re.match(r"\+{0,2}hydra[./]", word) is not None


def _dataset_name(config: Config) -> str:
    option = config["choices"]["dataset"]
    return stems(config["dataset"]["path"]) if option == "file" else option
