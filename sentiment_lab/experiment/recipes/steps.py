"""A recipe: a plan that grows by one step at a time, as far as its budget goes."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import chdir, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sentiment_lab.cache import Recent
from sentiment_lab.config.overrides import Override, split_words
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.data import check_unchanged
from sentiment_lab.experiment.ensemble import ensemble_job
from sentiment_lab.experiment.job import Job
from sentiment_lab.experiment.names import slug
from sentiment_lab.experiment.planner import Planner
from sentiment_lab.experiment.recipes.bounds import Bounds
from sentiment_lab.experiment.recipes.estimates import Estimate, Outlook, seconds_of
from sentiment_lab.experiment.search.file import read_search
from sentiment_lab.experiment.search.trials import Search
from sentiment_lab.experiment.strategy import Progress, Strategy
from sentiment_lab.runs.record import ENSEMBLE
from sentiment_lab.runs.run import Run, read_runs
from sentiment_lab.terminal import say

SEARCH = "search"  # the step that tunes the best model so far

_WINDING_UP = 8  # seconds, to combine the runs and write the report
_ROOM_FOR_A_STEP = 8  # in multiples of the first, which should be the cheapest
_MOST_TRIALS = 20  # more would only find what suits the validation rows by chance

_outlooks = Recent[Outlook]()  # weighing the runs reads all their answers


@dataclass
class Recipe(Strategy):
    """An experiment of several runs, which ends by choosing one of them. Its plan stores it."""

    name: str
    steps: dict[str, str]  # by name: overrides, `ENSEMBLE` or `SEARCH`
    words: list[str]  # for every step that uses them
    budget_minutes: float | None
    score_test: bool  # for the run that is chosen
    seconds: float  # spent so far
    refit: bool = False  # for the run that is chosen
    taken: list[str] = field(default_factory=list)  # the steps that were planned or passed over
    estimates: dict[str, Estimate] = field(default_factory=dict)
    bounds: Bounds = field(default_factory=Bounds)
    notices: list[str] = field(default_factory=list)  # to open with
    search: Search | None = None  # while that step lasts
    origin: str = field(default_factory=lambda: str(Path.cwd()))  # where relative paths start

    noun = "runs"

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Recipe":
        """The recipe that a plan has stored."""
        taken = stored["taken"]  # format 1 counts them
        return replace(
            cls(**stored),
            taken=list(stored["steps"])[:taken] if isinstance(taken, int) else taken,
            bounds=Bounds(**stored.get("bounds", {})),
            search=stored["search"] and Search(**stored["search"]),
        )

    def job(self, name: str, planner: Planner, folder: Path = Path()) -> Job:
        """The job of that step, which must be one that trains a model. `folder` is the plan's."""
        line, words = self.steps[name], self.words
        if teacher := teacher_of(line, self.steps):
            words = [*words, str(Override("teacher", str(folder / self._folder_name(teacher))))]
        axes = planner.composer.parse([*split_words(line), *words], False)
        (job,) = planner.candidates([[values[0] for values in axes.values()]])
        return replace(job, name=self._folder_name(name), title=line)

    def rounds(self, progress: Progress) -> Iterator[Sequence[int]]:
        """One job at a time, each with the time that the budget leaves it."""
        earlier, jobs, folder = self.seconds, progress.jobs, progress.folder

        def time_left(job: Job | None = None) -> float:
            """Less what it would take to score an ensemble on test, once `job` has run."""
            outlook = self._outlook(progress)
            draft = outlook.draft_of(self._steps_by_folder.get(job.name, "")) if job else None
            members = (name for name, share in outlook.shares.items() if share and name != draft)
            records = [outlook.runs[name].record for name in members]
            self.seconds = earlier + time.monotonic() - progress.began
            scoring = sum(each.rows["test"] / (each.texts_per_second or 1) for each in records)
            scoring += 2 * sum(each.seconds["save"] for each in records)  # it copies and loads them
            return 60 * (self.budget_minutes or float("inf")) - self.seconds - scoring - _WINDING_UP

        yield progress.pending
        while self.search or len(self.taken) < len(self.steps):
            if self.search:
                positions = self._trials(self.search, progress, time_left)
            else:
                with chdir(self.origin):
                    job = self._next_job(progress, time_left())
                positions = iter([progress.add(job)] if job else [])
            for position in positions:
                check_unchanged(jobs[0].config["dataset"], [r.record for r in _singles(folder)])
                if self.budget_minutes:
                    job = jobs[position]
                    jobs[position] = replace(job, seconds=max(time_left(job), 1))
                yield [position]

    def most_at_once(self, jobs: Sequence[Job]) -> int:
        """Each step waits for the one before it."""
        return 1

    def folder_name(self, models: str) -> str:
        """The recipe's own name."""
        return slug([self.name])

    def opening(self, jobs: Sequence[Job], place: str) -> list[str]:
        """The budget and the steps."""
        within = f", within {self.budget_minutes:g} min" if self.budget_minutes else ""
        within += ", choosing among these steps" if self.estimates else ""
        steps = (f"  {self._folder_name(name)}: {line}" for name, line in self.steps.items())
        return [f"experiment={self.name} in {place}{within}", *steps, *self.notices]

    def label(self, jobs: Sequence[Job], position: int) -> str:
        """The name of the job's folder, since steps are passed over and trials added."""
        return jobs[position].name

    def _folder_name(self, step: str) -> str:
        return f"{list(self.steps).index(step) + 1}_{slug([step])}"

    @property
    def _steps_by_folder(self) -> dict[str, str]:
        return {self._folder_name(step): step for step in self.steps}

    def _outlook(self, progress: Progress) -> Outlook:
        runs = _singles(progress.folder)
        self.bounds.measure(runs, progress.code)
        steps = self._steps_by_folder
        finished = {steps.get(run.folder.name, run.folder.name): run for run in runs}
        state = progress.folder, progress.began, *finished
        return _outlooks.get(state, lambda: Outlook(self.estimates, finished))

    def _next_job(self, progress: Progress, seconds: float) -> Job | None:
        """None if the step is passed over, or is the search, which this begins."""
        outlook = self._outlook(progress)
        waiting = [step for step in self.steps if step not in self.taken]
        name, first = waiting[0], next(iter(outlook.finished.values()), None)
        if name in self.estimates:
            if objection := self._objection(name, outlook):
                say(f"\nLeaving out {name}: {objection}.")
                self.taken.append(name)
                return None
            rivals = [s for s in waiting if s in self.estimates and not self._objection(s, outlook)]
            best = outlook.best(rivals, seconds)
            name, has_room = best or name, best is not None
        else:
            has_room = not first or seconds >= _ROOM_FOR_A_STEP * seconds_of(first)
        self.taken.append(name)
        if (step := self.steps[name]) == ENSEMBLE:
            return self._ensemble(outlook, progress.folder / self._folder_name(name))
        if not has_room:
            say(f"\nThe budget leaves no time for: {step}")
        elif step == SEARCH:
            self._begin_search(progress)
        else:
            if name in self.estimates:
                needed = max(outlook.seconds(name), 1)
                cut = ", and so will be cut short" if needed > seconds else ""
                say(f"\nNext is {name}, which takes about {needed:.0f} s{cut}.")
            return self.job(name, progress.planner(), progress.folder)
        return None

    def _objection(self, step: str, outlook: Outlook) -> str | None:
        """Why the step is of no use, if so. A kind that is beyond the bounds can only teach."""
        estimate = self.estimates[step]
        if outlook.share_of_kind(step) < estimate.get("least_weight", 0):
            return "smaller models of its kind have added too little on this data"
        like = outlook.finished.get(estimate["like"])
        beyond = like is not None and not self.bounds.allow([like])
        if teacher := teacher_of(self.steps[step], self.steps):
            if like is None or not beyond:
                return f"it is only for when {teacher} turns out too large or too slow"
            if like.record.folds:
                return f"{teacher} has seen every row, so its student could not be scored"
        elif beyond and not any(teacher_of(line, [step]) for line in self.steps.values()):
            return "models of its kind are too large or too slow"
        return None

    def _ensemble(self, outlook: Outlook, place: Path) -> Job | None:
        """Under bounds it may have a single member, so that the recipe ends with one that fits."""
        runs = list(outlook.runs.values())
        if self.bounds and runs:
            return ensemble_job(self.bounds.members(sorted(runs, key=_loss)), place, self.name)
        return ensemble_job(runs, place, self.name) if len(runs) > 1 else None

    def _leader(self, progress: Progress) -> Run | None:
        """The best run that can be tuned, and that an ensemble would take."""
        outlook, spaces = self._outlook(progress), progress.planner().composer.options("search")
        runs = (
            outlook.runs[name] for name, share in outlook.shares.items() if share or self.bounds
        )
        possible = [run for run in runs if run.record.model in spaces and self.bounds.allow([run])]
        return min(possible, key=_loss, default=None)

    def _begin_search(self, progress: Progress) -> None:
        if (run := self._leader(progress)) is None:
            return
        leader, composer = run.record, progress.planner().composer
        words = [*leader.overrides, f"search={leader.model}", f"search.trials={_MOST_TRIALS}"]
        search = read_search(words, composer)
        assert search is not None
        with suppress(UserError):  # the user's overrides may leave nothing to search
            search.space(composer)
            self.search = replace(search, first=len(progress.jobs))
            say(f"\nTuning {leader.title}, the most promising so far, while there is time.")

    def _trials(
        self, search: Search, progress: Progress, time_left: Callable[[], float]
    ) -> Iterator[int]:
        """As long as there is time for half a run like the best one."""
        seconds = seconds_of(self._leader(progress) or _singles(progress.folder)[0])
        trials = search.rounds(replace(progress, pending=[], width=1))
        while time_left() > seconds / 2 and (more := next(trials, None)):
            yield from more
        self.search = None


def teacher_of(line: str, steps: Collection[str]) -> str | None:
    """The one of these steps that a step's line names as its teacher."""
    return next((step for step in steps if f"teacher={step}" in split_words(line)), None)


def _singles(folder: Path) -> list[Run]:
    return [run for run in read_runs([folder])[0] if not run.is_ensemble]


def _loss(run: Run) -> float:
    """A small validation set measures it more surely than any count of hits."""
    return run.record.metrics["val"]["log_loss"]
