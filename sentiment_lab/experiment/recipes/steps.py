"""Taking a recipe's steps: a plan that grows by one job at a time, as far as its budget goes."""

import time
from collections.abc import Callable, Iterator
from contextlib import chdir, suppress
from dataclasses import replace
from pathlib import Path

from sentiment_lab.errors import UserError
from sentiment_lab.experiment.data import check_unchanged
from sentiment_lab.experiment.ensemble import ensemble_job
from sentiment_lab.experiment.job import HELD_BACK, Job
from sentiment_lab.experiment.plan import Plan
from sentiment_lab.experiment.planner import Planner
from sentiment_lab.experiment.recipes.recipe import SEARCH, Recipe
from sentiment_lab.experiment.search.space import read_search
from sentiment_lab.experiment.search.trials import rounds
from sentiment_lab.runs.record import ENSEMBLE
from sentiment_lab.runs.run import Run, read_runs
from sentiment_lab.terminal import say

_WINDING_UP = 8  # seconds, to combine the runs and write the report
_ROOM_FOR_A_STEP = 8  # in multiples of the first, which should be the cheapest
_MOST_TRIALS = 20  # more would only find what suits the validation rows by chance


def take_steps(plan: Plan, recipe: Recipe, folder: Path, began: float) -> Iterator[list[int]]:
    """Add jobs to the plan and yield their positions; the caller runs each.

    `began` is when this process started on the plan, on the clock of `time.monotonic`.
    """
    planner, earlier = Planner(plan.config_dir, None), recipe.seconds

    def time_left() -> float:
        """Less what it would take to score all the runs on test, as an ensemble of them would."""
        recipe.seconds = earlier + time.monotonic() - began
        records = [run.record for run in _singles(folder)]
        scoring = sum(each.rows["test"] / (each.texts_per_second or 1) for each in records)
        return 60 * (recipe.budget_minutes or float("inf")) - recipe.seconds - scoring - _WINDING_UP

    while recipe.search or recipe.taken < len(recipe.steps):
        if recipe.search:
            positions = _trials(plan, recipe, folder, time_left)
        else:
            with chdir(recipe.origin):
                job = _next_job(plan, recipe, planner, folder, time_left())
            recipe.taken += 1
            plan.jobs.extend([job] if job else [])
            positions = iter([len(plan.jobs) - 1] if job else [])
        for position in positions:
            check_unchanged(plan.jobs[0].config["dataset"], [r.record for r in _singles(folder)])
            if recipe.budget_minutes:
                plan.jobs[position] = replace(plan.jobs[position], seconds=max(time_left(), 1))
            plan.write(folder)
            yield [position]
    plan.write(folder)


def _next_job(
    plan: Plan, recipe: Recipe, planner: Planner, folder: Path, seconds: float
) -> Job | None:
    """None if the step is passed over, or is the search, which this begins."""
    (name, step), runs = list(recipe.steps.items())[recipe.taken], _singles(folder)
    if step == ENSEMBLE:
        place = folder / recipe.folder_name(name)
        return ensemble_job(runs, place, recipe.name) if len(runs) > 1 else None
    if runs and seconds < _ROOM_FOR_A_STEP * _seconds(runs[0]):
        say(f"\nThe budget leaves no time for: {step}")
    elif step != SEARCH:
        return recipe.job(recipe.taken, planner)
    elif runs and (leader := _leader(runs).record).model in planner.composer.options("search"):
        words = [word for word in leader.overrides if word not in map(str, HELD_BACK)]
        words += [f"search={leader.model}", f"search.trials={_MOST_TRIALS}"]
        search = read_search(words, planner.composer)
        assert search is not None
        with suppress(UserError):  # the user's overrides may leave nothing to search
            search.space(planner.composer)
            recipe.search = replace(search, first=len(plan.jobs))
            say(f"\nTuning {leader.model}, the most promising so far, while there is time.")
    return None


def _trials(
    plan: Plan, recipe: Recipe, folder: Path, time_left: Callable[[], float]
) -> Iterator[int]:
    """As long as there is time for half a run like the best one."""
    assert recipe.search is not None
    trials = rounds(plan, recipe.search, folder, width=1)
    while time_left() > _seconds(_leader(_singles(folder))) / 2 and (more := next(trials, None)):
        yield from more
    recipe.search = None


def _singles(folder: Path) -> list[Run]:
    return [run for run in read_runs([folder])[0] if run.record.model != ENSEMBLE]


def _leader(runs: list[Run]) -> Run:
    """By log loss, which a small validation set measures more surely than any count of hits."""
    return min(runs, key=lambda run: run.record.metrics["val"]["log_loss"])


def _seconds(run: Run) -> float:
    return sum(run.record.seconds.values()) - run.record.seconds["data"]
