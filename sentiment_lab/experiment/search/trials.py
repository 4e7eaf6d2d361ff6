"""A search: a plan that grows by rounds of trials, each chosen from the results so far."""

import time
from collections.abc import Iterator, Sequence
from contextlib import chdir
from dataclasses import dataclass, field, replace
from itertools import accumulate, product
from pathlib import Path
from statistics import median

from sentiment_lab.config.compose import Composer
from sentiment_lab.config.overrides import key_of
from sentiment_lab.config.resolved import select
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.data import check_unchanged, load_corpus
from sentiment_lab.experiment.job import Job, Point
from sentiment_lab.experiment.planner import Planner
from sentiment_lab.experiment.search.space import Interval, Space, read_space
from sentiment_lab.experiment.strategy import Progress, Strategy
from sentiment_lab.runs.history import HISTORY_FILE, read_history
from sentiment_lab.runs.record import Record
from sentiment_lab.scoring.metrics import goodness

_RIVALS = 3  # the fewest earlier trials that an epoch is judged against
_FAILURES_IN_A_ROW = 10


@dataclass
class Search(Strategy):
    """A search's space and limits, and how far it has come. Its plan stores it."""

    words: list[str]  # the space, as overrides
    trials: int | None
    budget_minutes: float | None
    prune: bool
    parallel: int | None
    score_test: bool = True  # for the winner
    refit: bool = False  # likewise
    seconds: float = 0.0  # spent so far
    first: int = 0  # the position in the plan at which its trials begin
    origin: str = field(default_factory=lambda: str(Path.cwd()))  # where relative paths start

    noun = "trials"

    def space(self, composer: Composer) -> Space:
        """What its trials are drawn from."""
        with chdir(self.origin):
            return read_space(self.words, composer)

    def first_trial(self, planner: Planner) -> Job:
        """The defaults, as far as the space has them. Checks the space's extremes on the way."""
        composer = planner.composer
        space = self.space(composer)
        ends = {key: each.extremes for key, each in space.dimensions.items()}
        groups = {key: ends.pop(key) for key in space.dimensions if key in composer.groups}
        choices = [dict(zip(groups, each, strict=True)) for each in product(*groups.values())]
        points = [
            chosen | {key: values[turn % len(values)] for key, values in ends.items()}
            for chosen in choices
            for turn in range(max(map(len, ends.values()), default=1))
        ]
        planner.candidates(map(space.overrides, points), list(map(key_of, self.words)))
        (plain,) = (each.config for each in composer.checked([space.overrides(choices[0])]))
        self.score_test, self.refit = plain["score_test"], plain["refit"]
        defaults = {key: select(plain, key) for key in space.dimensions} | plain["choices"]
        for key, each in space.dimensions.items():
            if isinstance(each, Interval) and not each.step and type(defaults.get(key)) is int:
                raise UserError(f"'{key}' takes whole numbers. Write int(interval(LOW, HIGH)).")
        point = {key: each.nearest(defaults.get(key)) for key, each in space.dimensions.items()}
        return _trial(planner, space, point, 1)

    def rounds(self, progress: Progress) -> Iterator[Sequence[int]]:
        """As many trials as run at a time, drawn from the results of all before them."""
        from sentiment_lab.experiment.search.study import Study

        jobs, folder, width = progress.jobs, progress.folder, self.parallel or progress.width
        # The first trial waits for the others of its round, unless it has already begun.
        if progress.pending and (len(jobs) > 1 or jobs[0].record(folder)):
            yield progress.pending
        began, first = time.monotonic() - self.seconds, jobs[0].config
        space = self.space(progress.planner().composer)
        study, told = Study(folder, space, first["seed"]), list[Record]()
        curves: list[list[float]] = []
        load_corpus(first["dataset"])  # what no trial can read ends the search at once
        while True:
            for job in jobs[self.first + len(told) :]:
                if (record := job.record(folder)) is None:  # the first trial, at the very start
                    break
                told.append(record)
                curves.append(_curve(folder / job.name, record))
                study.tell(job.name, job.point, record, curves[-1])
            self.seconds, ended = time.monotonic() - began, self.first + len(told)
            _check_progress(told)
            while len(jobs) - ended < width and self._has_room(len(jobs), len(told), width):
                points = study.ask([job.point for job in jobs[ended:]])
                with chdir(self.origin):
                    trial = _new_trial(progress, space, points)
                if trial is None:
                    break
                progress.add(replace(trial, cutoffs=cutoffs(curves) if self.prune else []))
            if ended == len(jobs):
                return
            check_unchanged(first["dataset"], told)
            yield range(ended, len(jobs))

    def most_at_once(self, jobs: Sequence[Job]) -> int | None:
        """A round, or else all the trials."""
        return self.parallel or self.trials

    def folder_name(self, models: str) -> str:
        """The models, marked as searched."""
        return f"{models}_search"

    def opening(self, jobs: Sequence[Job], place: str) -> list[str]:
        """The settings that are searched, with their ranges."""
        latest = {key_of(word): word for word in self.words}
        return [f"A search in {place}, over", *(f"  {latest[key]}" for key in jobs[0].point)]

    def label(self, jobs: Sequence[Job], position: int) -> str:
        """The trial's number, out of the most that there can be."""
        return f"{position + 1}/{self.trials}" if self.trials else str(position + 1)

    def next_step(self, chosen: Record, place: str) -> list[str]:
        """The command that trains the winner alone."""
        return ["To repeat it:", f"  {chosen.command}"]

    def _has_room(self, planned: int, ended: int, width: int) -> bool:
        """Whether the budget allows one more trial, in a round of the usual length."""
        if self.trials and planned - self.first >= self.trials:
            return False
        expected = self.seconds * (1 + width / max(ended, width))
        return not self.budget_minutes or expected < 60 * self.budget_minutes


def cutoffs(curves: Sequence[Sequence[float]]) -> list[float]:
    """For each epoch, the score that a trial needs by then: the median of those that got as far."""
    longest = max(map(len, curves), default=0)
    rivals = ([c[epoch] for c in curves if len(c) > epoch] for epoch in range(longest - 1))
    return [median(scores) for scores in rivals if len(scores) >= _RIVALS]


def _trial(planner: Planner, space: Space, point: Point, number: int) -> Job:
    (job,) = planner.candidates([space.overrides(point)], varied=point)
    return replace(job, name=f"trial_{number:03}", point=point)


def _new_trial(progress: Progress, space: Space, points: Iterator[Point]) -> Job | None:
    """The first of the points that comes out unlike every job so far."""
    seen = [job.point for job in progress.jobs]
    for point in points:
        if point not in seen:
            seen.append(point)
            trial = _trial(progress.planner(), space, point, len(progress.jobs) + 1)
            if not progress.has(trial):
                return trial
    return None


def _curve(run: Path, record: Record) -> list[float]:
    """The best validation score by the end of each epoch, signed so that higher is better."""
    epochs = read_history(run) if (run / HISTORY_FILE).exists() else []
    scores = (goodness(record.metric, epoch[f"val_{record.metric}"]) for epoch in epochs)
    return list(accumulate(scores, max))


def _check_progress(told: Sequence[Record]) -> None:
    if (
        sum(record.status == "failed" for record in told[-_FAILURES_IN_A_ROW:])
        == _FAILURES_IN_A_ROW
    ):
        raise UserError(
            f"The search stops, because {_FAILURES_IN_A_ROW} trials in a row have failed. "
            f"The last one: {told[-1].error}"
        )
