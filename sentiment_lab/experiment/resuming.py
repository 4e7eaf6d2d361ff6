"""Finishing what an interrupted command left undone."""

from pathlib import Path

from sentiment_lab.errors import UserError
from sentiment_lab.experiment.corpora import load_corpus
from sentiment_lab.experiment.launching import carry_out, records, working_in
from sentiment_lab.experiment.plan import PLAN_FILE, Job, Plan
from sentiment_lab.runs.record import Record
from sentiment_lab.terminal import say


def resume(target: Path) -> tuple[Plan, Path]:
    """Run the unfinished jobs of a sweep's folder, or the one job of a run's folder."""
    target = target.resolve()
    folder = next((each for each in (target, target.parent) if (each / PLAN_FILE).exists()), None)
    if folder is None or not target.is_dir():
        raise UserError(f"'{target}' has no {PLAN_FILE}. Name the folder of one run or sweep.")
    with working_in(folder):
        plan = Plan.read(folder)
        so_far = records(plan, folder)
        undone = [
            position
            for position, (job, record) in enumerate(zip(plan.jobs, so_far, strict=True))
            if target in (folder, folder / job.name)
            and (record is None or record.status not in ("finished", "pruned"))
        ]
        needed = [plan.jobs[position].config["dataset"] for position in undone]
        for job, record in zip(plan.jobs, so_far, strict=True):
            if record and record.fingerprints and job.config["dataset"] in needed:
                _check_unchanged(job, record)
        say(f"{len(undone)} of {len(plan.jobs)} jobs to finish.")
        if undone:
            carry_out(plan, folder, undone)
    return plan, folder


def _check_unchanged(job: Job, record: Record) -> None:
    corpus = load_corpus(job.config["dataset"])[0]
    now = {split: getattr(corpus, split).fingerprint for split in record.fingerprints}
    if now != record.fingerprints or list(corpus.labels) != record.labels:
        raise UserError(
            f"The data of '{record.dataset}' has changed since these runs began, so their scores "
            "would not be comparable. Put it back as it was, or start the command anew."
        )
