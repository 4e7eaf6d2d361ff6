"""How a run, a sweep, a search or a recipe ends on the terminal."""

from collections import Counter
from pathlib import Path

from sentiment_lab.analysis.leaderboard.formats import print_leaderboard
from sentiment_lab.analysis.leaderboard.ranking import leaderboard
from sentiment_lab.cli.scores import print_scores
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.execution import REPORT_FILE, shown
from sentiment_lab.experiment.plan import Plan
from sentiment_lab.experiment.winner import winner
from sentiment_lab.runs.record import Record
from sentiment_lab.terminal import plain, say

_BEST_SHOWN = 8


def print_outcome(plan: Plan, folder: Path) -> int:
    """Print the scores or the leaderboard, and where things are. Returns the exit status."""
    ran = [(job, record) for job in plan.jobs if (record := job.record(folder))]
    counts = Counter(record.status for _, record in ran)
    say()
    if not plan.is_sweep:
        record = ran[0][1]
        if record.status not in ("finished", "debug"):
            raise UserError(record.error)
        if not record.rows["train"]:
            say("With no labels, the model has no scores and is not calibrated.")
            say("The command suggest chooses the texts that are worth labelling first.")
        elif record.unscored:
            say("To score it beside its teacher, on labelled texts that are new to both:")
            runs = f"{shown(Path(record.settings['teacher']))} {shown(folder)}"
            say(f"  python -m sentiment_lab evaluate {runs} --input FILE")
        else:
            print_scores(record.labels, record.metrics)
        say(f"\nSaved {_what_is_saved(record)} in {shown(folder)}")
        return 0
    if counts["finished"]:
        top = _BEST_SHOWN if plan.grows else None
        print_leaderboard(leaderboard(plan.compared(folder), top=top))
    say(f"\nSaved in {shown(folder)}" + (f", with {REPORT_FILE}" if counts["finished"] else ""))
    if counts["failed"]:
        say(f"\n{counts['failed']} of {len(plan.jobs)} jobs failed:")
        for job, record in ran:
            if record.status == "failed":
                say(f"  {job.title}: {record.error}")
    if not plan.grows or not (best := winner(plan, folder)):
        return int(bool(counts["failed"]))
    job, record = best
    tally = ", ".join(f"{count} {status}" for status, count in counts.items())
    if record.is_ensemble:
        print(f"\nOf {len(ran)} runs ({tally}), {job.name} is chosen. It holds:")
        for member, share in record.training["members"].items():
            print(f"  {share:4.0%}  {plain(Path(member).name)}")
    else:
        among = f"{len(ran)} {plan.strategy.noun} ({tally})"
        print(f"\nOf {among}, {job.name} ({record.title}) has the best validation score.")
    print()
    print_scores(record.labels, record.metrics)
    print("", *map(plain, plan.strategy.next_step(record, shown(folder / job.name))), sep="\n")
    print(f"\n{folder / job.name}")
    return 0


def _what_is_saved(record: Record) -> str:
    if record.status == "debug":
        return f"a fast_dev_run of {record.title}, which is never ranked,"
    if record.folds or record.refit:
        return f"{record.title}, fitted on all labelled rows,"
    epoch = record.training.get("best_epoch")
    return f"epoch {epoch} of {record.title}" if epoch else record.title
