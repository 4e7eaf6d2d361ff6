"""The run that a search or a recipe ends with."""

from pathlib import Path

from sentiment_lab.experiment.data import check_unchanged
from sentiment_lab.experiment.job import Job
from sentiment_lab.experiment.plan import Plan
from sentiment_lab.experiment.run import score_test
from sentiment_lab.runs.record import Record
from sentiment_lab.runs.run import read_runs
from sentiment_lab.runs.selection import best_of
from sentiment_lab.terminal import say


def winner(plan: Plan, folder: Path) -> tuple[Job, Record] | None:
    """The job of the best finished run, and its record."""
    jobs = {folder / job.name: job for job in plan.jobs}
    runs = [run for run in read_runs([folder])[0] if run.folder in jobs]
    return (jobs[(best := best_of(runs)).folder], best.record) if runs else None


def conclude(plan: Plan, folder: Path) -> None:
    """Give the winner what the others were spared: its scores on test."""
    if not (plan.grows and plan.grows.score_test):
        return
    if not (best := winner(plan, folder)) or "test" in best[1].metrics:
        return
    job, record = best
    check_unchanged(job.config["dataset"], [record])
    say(f"\nScoring {job.name} on test.")
    score_test(job.scored_on_test(), folder / job.name, plan.code)
