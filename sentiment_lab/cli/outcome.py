"""How a run or a sweep ends on the terminal."""

from pathlib import Path

from sentiment_lab.analysis.formats import print_leaderboard
from sentiment_lab.analysis.leaderboard import leaderboard
from sentiment_lab.cli.scores import print_scores
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.launching import records, shown
from sentiment_lab.experiment.plan import Plan
from sentiment_lab.terminal import say


def print_outcome(plan: Plan, folder: Path) -> int:
    """Returns the exit status."""
    ran = [(job, r) for job, r in zip(plan.jobs, records(plan, folder), strict=True) if r]
    failures = [(job, record) for job, record in ran if record.status == "failed"]
    say()
    if not plan.is_sweep:
        record = ran[0][1]
        if failures:
            raise UserError(record.error)
        print_scores(record.labels, record.metrics)
        epoch = record.training.get("best_epoch")
        say(f"\nSaved {f'epoch {epoch} ' if epoch else ''}in {shown(folder)}")
        return 0
    if len(failures) < len(ran):
        print_leaderboard(leaderboard([folder]))
    say(f"\nSaved in {shown(folder)}")
    if failures:
        say(f"\n{len(failures)} of {len(plan.jobs)} jobs failed:")
        for job, record in failures:
            say(f"  {job.title}: {record.error}")
    return int(bool(failures))
