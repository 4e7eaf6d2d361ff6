"""A search: a plan that grows by rounds of trials, each chosen from the results so far."""

import time
from collections.abc import Iterator, Sequence
from contextlib import chdir
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from statistics import median

from sentiment_lab.errors import UserError
from sentiment_lab.experiment.data import check_unchanged, load_corpus
from sentiment_lab.experiment.job import Job
from sentiment_lab.experiment.plan import Plan
from sentiment_lab.experiment.planner import Planner
from sentiment_lab.experiment.search.space import Point, Search, Space
from sentiment_lab.runs.history import HISTORY_FILE, read_history
from sentiment_lab.runs.record import Record

_RIVALS = 3  # the fewest earlier trials that an epoch is judged against
_FAILURES_IN_A_ROW = 10


def rounds(plan: Plan, search: Search, folder: Path, width: int) -> Iterator[list[int]]:
    """Add trials to the plan and yield their positions; the caller runs each round."""
    from sentiment_lab.experiment.search.study import Study

    began = time.monotonic() - search.seconds
    planner, first = Planner(plan.config_dir, plan.saved), plan.jobs[0].config
    space = search.space(planner.composer)
    study, told = Study(folder, space, first["seed"]), list[Record]()
    curves: list[list[float]] = []
    load_corpus(first["dataset"])  # what no trial can read ends the search at once
    while True:
        for job in plan.jobs[search.first + len(told) :]:
            if (record := job.record(folder)) is None:  # the first trial, at the very start
                break
            told.append(record)
            curves.append(_curve(folder / job.name, record))
            study.tell(job.name, job.point, record, curves[-1])
        search.seconds, ended = time.monotonic() - began, search.first + len(told)
        _check_progress(told)
        while len(plan.jobs) - ended < width and _has_room(search, plan, len(told), width):
            points = study.ask([job.point for job in plan.jobs[ended:]])
            with chdir(search.origin):
                trial = _new_trial(planner, space, points, plan.jobs)
            if trial is None:
                break
            plan.jobs.append(replace(trial, cutoffs=cutoffs(curves) if search.prune else []))
        plan.write(folder)
        if ended == len(plan.jobs):
            return
        check_unchanged(first["dataset"], told)
        yield list(range(ended, len(plan.jobs)))


def cutoffs(curves: Sequence[Sequence[float]]) -> list[float]:
    """For each epoch, the score that a trial needs by then: the median of those that got as far."""
    longest = max(map(len, curves), default=0)
    rivals = ([c[epoch] for c in curves if len(c) > epoch] for epoch in range(longest - 1))
    return [median(scores) for scores in rivals if len(scores) >= _RIVALS]


def _new_trial(
    planner: Planner, space: Space, points: Iterator[Point], jobs: Sequence[Job]
) -> Job | None:
    """The first of the points that comes out unlike every job so far."""
    seen = [job.point for job in jobs]
    for point in points:
        if point not in seen:
            seen.append(point)
            trial = planner.trial(space, point, len(jobs) + 1)
            if all(trial.config != job.config for job in jobs):
                return trial
    return None


def _has_room(search: Search, plan: Plan, ended: int, width: int) -> bool:
    """Whether the budget allows one more trial, in a round of the usual length."""
    if search.trials and len(plan.jobs) - search.first >= search.trials:
        return False
    expected = search.seconds * (1 + width / max(ended, width))
    return not search.budget_minutes or expected < 60 * search.budget_minutes


def _curve(run: Path, record: Record) -> list[float]:
    """The best validation score by the end of each epoch."""
    epochs = read_history(run) if (run / HISTORY_FILE).exists() else []
    return list(accumulate((epoch[f"val_{record.metric}"] for epoch in epochs), max))


def _check_progress(told: Sequence[Record]) -> None:
    if (
        sum(record.status == "failed" for record in told[-_FAILURES_IN_A_ROW:])
        == _FAILURES_IN_A_ROW
    ):
        raise UserError(
            f"The search stops, because {_FAILURES_IN_A_ROW} trials in a row have failed. "
            f"The last one: {told[-1].error}"
        )
