"""A plan: the resolved, checked config of every job, saved before the first one starts."""

import itertools
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path

from sentiment_lab.config.compose import PRIMARY
from sentiment_lab.config.hydra_settings import FOLDERS, is_launcher_key
from sentiment_lab.config.overrides import Override, key_of
from sentiment_lab.config.resolved import CHANGED_SINCE_FORMAT_1, Config, select, upgraded
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.job import Job
from sentiment_lab.experiment.names import shared_folder, slug, stems
from sentiment_lab.experiment.planner import Planner
from sentiment_lab.experiment.recipes.file import read_recipe
from sentiment_lab.experiment.recipes.steps import Recipe
from sentiment_lab.experiment.search.file import read_search
from sentiment_lab.experiment.search.trials import Search
from sentiment_lab.experiment.strategy import Strategy
from sentiment_lab.files import read_json, write_json
from sentiment_lab.migrations import FORMAT, format_of
from sentiment_lab.runs.record import Record

PLAN_FILE = "plan.json"


@dataclass(frozen=True)
class Plan:
    """The contents of `plan.json`: all that it takes to run a command's jobs, or to go on."""

    jobs: list[Job]  # a search or a recipe adds to them
    launcher: list[str]  # overrides for Hydra's launcher
    config_dir: str | None
    saved: str | None = None  # the config.yaml that the jobs start from
    search: Search | None = None
    recipe: Recipe | None = None
    config_name: str = PRIMARY
    named_folder: str | None = None  # by hydra.run.dir or hydra.sweep.dir

    @property
    def code(self) -> Path | None:
        """The folder that holds the user's own classes."""
        return Path(self.config_dir) if self.config_dir else None

    @property
    def is_sweep(self) -> bool:
        """Whether each job has a folder within the plan's, which is otherwise the run's own."""
        return self.jobs[0].name != "."

    @property
    def grows(self) -> Search | Recipe | None:
        """What adds to its jobs, and ends by choosing one of them."""
        return self.search or self.recipe

    @property
    def strategy(self) -> Strategy:
        """What says which jobs come next."""
        return self.grows or Strategy()

    def compared(self, folder: Path) -> list[Path]:
        """The folders of the runs on its leaderboard: its own, and those of its teachers."""
        teachers = dict.fromkeys(job.config.get("teacher") for job in self.jobs)
        return [folder, *filter(Path.is_dir, map(Path, filter(None, teachers)))]

    def planner(self) -> Planner:
        """One that reads the files that the plan was made from."""
        return Planner(self.config_dir, self.saved, self.config_name)

    def write(self, folder: Path) -> None:
        """Save the plan, or what it has grown to."""
        write_json(folder / PLAN_FILE, {"format": FORMAT, **asdict(self)})

    @classmethod
    def read(cls, folder: Path) -> "Plan":
        """The plan in that folder, of any release."""
        try:
            stored = read_json(folder / PLAN_FILE)
            is_first_format = format_of(stored, folder / PLAN_FILE) == 1
            stored.pop("format", None)
            jobs = [Job(**job | {"config": upgraded(job["config"])}) for job in stored["jobs"]]
            search, recipe = stored["search"], stored["recipe"]
            grows = {"search": search and Search(**search), "recipe": recipe and Recipe.of(recipe)}
            plan = cls(**stored | grows | {"jobs": jobs})
            if is_first_format:
                _keep_defaults(plan)
            return plan
        except (ValueError, KeyError, AttributeError, TypeError) as error:
            raise UserError(f"{folder / PLAN_FILE} is damaged. Start the command anew.") from error

    def new_folder(self) -> Path:
        """Make a folder that nothing else has: the named one, or one for the time and the jobs."""
        if self.named_folder:
            return _claimed(Path(self.named_folder))
        configs = [job.config for job in self.jobs]
        datasets = dict.fromkeys(_dataset_name(config) for config in configs)
        models = dict.fromkeys(
            c["choices"].get("experiment", c["choices"]["model"]) for c in configs
        )
        what = f"{slug(datasets)}_{self.strategy.folder_name(slug(models))}"
        name = f"{datetime.now():%Y-%m-%d_%H%M%S}_{what}"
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
    words: Sequence[str],
    sweep: bool,
    config_dir: Path | None = None,
    config: Path | None = None,
    config_name: str = PRIMARY,
) -> Plan:
    """The jobs of a run or a sweep, or the first of a search or a recipe."""
    code, saved = (str(path.absolute()) if path else None for path in (config_dir, config))
    planner = Planner(code, saved, config_name)
    typed = [word for word in words if is_launcher_word(word)]
    words = [word for word in words if word not in typed]
    search = None
    if recipe := read_recipe(words, planner):
        jobs = [recipe.job(recipe.taken[0], planner)]
    elif search := read_search(words, planner.composer):
        jobs = [search.first_trial(planner)]
        if teacher := jobs[0].config["teacher"]:  # or a trial could become its folder's best run
            search.words.append(str(Override("teacher", teacher)))
    else:
        jobs = planner.grid(words, sweep)
    stored = [
        ("++" if "." in key else "") + str(Override(key, value))
        for key, value in jobs[0].hydra.items()
        if is_launcher_key(key)
    ]
    launcher = with_launcher_words(stored, typed)
    return _in_one_place(Plan(jobs, launcher, code, saved, search, recipe, config_name), words)


def records(plan: Plan, folder: Path) -> list[Record | None]:
    """Each job's record, if it has started."""
    return [job.record(folder) for job in plan.jobs]


def is_launcher_word(word: str) -> bool:
    """Whether the override is for Hydra's launcher, and for no job."""
    return is_launcher_key(key_of(word))


def with_launcher_words(earlier: Sequence[str], later: Sequence[str]) -> list[str]:
    """Both sets of overrides, unless the later ones choose another launcher."""
    choices = [word for word in later if key_of(word) == "hydra/launcher"]
    return (
        [*later]
        if set(choices) - set(earlier)
        else [*earlier, *(w for w in later if w not in choices)]
    )


def _in_one_place(plan: Plan, words: Sequence[str]) -> Plan:
    """Give all jobs one `output_dir` that holds their folder, since their texts are kept there."""
    output_dir = shared_folder(job.config["output_dir"] for job in plan.jobs)
    if (
        (Path(output_dir) / PLAN_FILE).exists()
        and plan.saved
        and "output_dir" not in map(key_of, words)
    ):
        output_dir = str(Path("outputs").absolute())  # not within the run that is being repeated
    keys = reversed(FOLDERS) if plan.is_sweep else FOLDERS
    key, named = next((key for key in keys if plan.jobs[0].hydra.get(key)), None), None
    if key:
        named = shared_folder(str(job.hydra.get(key) or output_dir) for job in plan.jobs)
        if not Path(named).is_relative_to(output_dir):
            if "output_dir" in map(key_of, words):
                raise UserError(f"{key} is not within output_dir. Leave out one of them.")
            output_dir = named
    jobs = [replace(job, config=job.config | {"output_dir": output_dir}) for job in plan.jobs]
    return replace(plan, jobs=jobs, named_folder=named)


def _keep_defaults(plan: Plan) -> None:
    """Make the jobs that a plan of format 1 has yet to add like its first, where defaults moved."""
    values = ((key, select(plan.jobs[0].config, key)) for key in CHANGED_SINCE_FORMAT_1)
    words = [str(Override(key, value)) for key, value in values if value is not None]
    for strategy in filter(None, (plan.grows, plan.recipe and plan.recipe.search)):
        strategy.words[:0] = words


def _claimed(folder: Path) -> Path:
    """A new or empty folder, taken so that no command that starts at the same time can have it."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        if next(folder.iterdir(), None):
            raise FileExistsError
        (folder / PLAN_FILE).touch(exist_ok=False)
    except FileExistsError:
        raise UserError(
            f"'{folder}' is not empty, and a run is never overwritten. Name another folder, "
            "or put ${now:%H%M%S} in its name; resume finishes what is in it."
        ) from None
    return folder


def _dataset_name(config: Config) -> str:
    option = config["choices"]["dataset"]
    return stems(config["dataset"]["path"]) if option == "file" else option
