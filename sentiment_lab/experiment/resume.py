"""Finishing what an interrupted command left undone."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sentiment_lab.errors import UserError
from sentiment_lab.experiment.data import check_unchanged, source_of
from sentiment_lab.experiment.execution import complete, shown, working_in
from sentiment_lab.experiment.job import is_done
from sentiment_lab.experiment.launchers import Launcher
from sentiment_lab.experiment.plan import (
    PLAN_FILE,
    Plan,
    is_launcher_word,
    records,
    with_launcher_words,
)
from sentiment_lab.terminal import say


def resume(target: Path, launcher: Sequence[str] = ()) -> tuple[Plan, Path]:
    """Run the unfinished jobs of a sweep's or a search's folder, or the one job of a run's.

    `launcher` holds overrides for Hydra's launcher, which hold from then on.
    """
    target = target.expanduser().resolve()
    folder = next((each for each in (target, target.parent) if (each / PLAN_FILE).exists()), None)
    if folder is None or not target.is_dir():
        inside = [f"\n  {shown(path.parent)}" for path in sorted(target.glob(f"*/{PLAN_FILE}"))]
        raise UserError(
            f"'{target}' has no {PLAN_FILE}. Name the folder of one run or sweep."
            + "".join([" The latest there:", *inside[-5:]] if inside else [])
        )
    if others := [word for word in launcher if not is_launcher_word(word)]:
        raise UserError(
            f"'{others[0]}' cannot change in a resume: only hydra/launcher and hydra.launcher.* "
            "can. For other settings, start a new command."
        )
    with working_in(folder, Plan.read(folder)):
        plan = Plan.read(folder)  # again, now that nothing else can add to it
        if launcher:
            plan = replace(plan, launcher=with_launcher_words(plan.launcher, launcher))
            Launcher(plan)  # a fault in its settings is not saved
            plan.write(folder)
        so_far = list(zip(plan.jobs, records(plan, folder), strict=True))
        undone = [
            position
            for position, (job, record) in enumerate(so_far)
            if not is_done(record) and (plan.grows or target in (folder, folder / job.name))
        ]
        # Every split of those files counts, or the folds of one row could be of different data.
        needed = {source_of(plan.jobs[position].config["dataset"]) for position in undone}
        for job, record in so_far:
            if record and source_of(job.config["dataset"]) in needed:
                check_unchanged(job.config["dataset"], [record])
        _remove_drafts(folder)
        say(f"{len(undone)} of {len(plan.jobs)} jobs to finish.")
        complete(plan, folder, undone)
    return plan, folder


def _remove_drafts(folder: Path) -> None:
    """What a killed process was in the middle of writing."""
    for draft in list(folder.rglob(".partial-*")):
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)
