"""The run that a search or a recipe ends with."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from sentiment_lab.experiment.finishing import test_answers, withhold
from sentiment_lab.experiment.job import Job
from sentiment_lab.experiment.plan import Plan
from sentiment_lab.experiment.run import finish_as
from sentiment_lab.runs.predictions import read_predictions
from sentiment_lab.runs.record import Record
from sentiment_lab.runs.run import Run, read_runs
from sentiment_lab.runs.selection import best_of
from sentiment_lab.scoring.predictions import pooled
from sentiment_lab.scoring.scores import score
from sentiment_lab.terminal import say


def winner(plan: Plan, folder: Path) -> tuple[Job, Record] | None:
    """The job of the best finished run, and its record."""
    jobs = {folder / job.name: job for job in plan.jobs}
    runs = [run for run in read_runs([folder])[0] if run.folder in jobs]
    return (jobs[(best := best_of(runs)).folder], best.record) if runs else None


def conclude(plan: Plan, folder: Path) -> None:
    """Give the winner what the others were spared: its scores on test, and its refit."""
    if not plan.grows or not (best := winner(plan, folder)):
        return
    job, record = best
    scoring = plan.grows.score_test and "test" not in record.metrics
    if scoring:
        say(f"\nScoring {job.name} on test.")
        if record.folds and "members" not in record.training:
            _choose_within_folds(folder / job.name, read_runs([folder])[0])
    if scoring or (plan.grows.refit and not record.settings.get("refit")):
        chosen = job.as_chosen(score_test=plan.grows.score_test, refit=plan.grows.refit)
        finish_as(chosen, folder / job.name, plan.code)


def _choose_within_folds(winner: Path, runs: list[Run]) -> None:
    """Where runs cross-validate, the winner was chosen with every row, test rows included.

    So each fold is answered by the run that wins on that fold's validation alone.
    """
    record = Record.read(winner)
    labels, parts = tuple(record.labels), []
    answers = [read_predictions(run.folder, labels)["val"] for run in runs]
    for fold, own in enumerate(answers[0].by_fold()):
        rivals = [
            Run(run.folder, replace(run.record, metrics={"val": score(labels, val.take(own))}))
            for run, val in zip(runs, answers, strict=True)
        ]
        chosen = best_of(rivals)
        test = test_answers(chosen.folder, chosen.record, None)
        parts.append(test.take(test.by_fold()[fold]))
    test = pooled(parts)
    withhold(winner, record, test.take(np.argsort(test.ids)))
