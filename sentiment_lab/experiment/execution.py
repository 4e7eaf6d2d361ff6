"""Carrying out a saved plan, job by job or through one of Hydra's launchers."""

import gc
import os
import platform
import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr
from functools import cache, partial
from pathlib import Path

from filelock import FileLock, Timeout

from sentiment_lab.errors import UserError
from sentiment_lab.experiment.job import Job, is_done
from sentiment_lab.experiment.launchers import SCRATCH, Launcher
from sentiment_lab.experiment.owning import own_the_process
from sentiment_lab.experiment.plan import Plan, records
from sentiment_lab.experiment.run import run_job, unmasked_interrupts
from sentiment_lab.experiment.strategy import Progress
from sentiment_lab.experiment.winner import conclude, winner
from sentiment_lab.registry import make_importable
from sentiment_lab.runs.record import Record
from sentiment_lab.scoring.metrics import in_words
from sentiment_lab.terminal import say

REPORT_FILE = "report.html"
LOG_FILE = "log.txt"


def start(plan: Plan, folder: Path | None = None) -> Path:
    """Save a plan, in a new folder unless one is given, and carry it out."""
    Launcher(plan)  # a fault in its settings leaves no folder behind
    folder = folder or plan.new_folder()
    plan.write(folder)
    with working_in(folder, plan):
        if plan.is_sweep:
            say("\n".join(plan.strategy.opening(plan.jobs, shown(folder))))
        complete(plan, folder, range(len(plan.jobs)))
    return folder


def complete(plan: Plan, folder: Path, positions: Sequence[int]) -> None:
    """Run those jobs, and all that a search or a recipe adds; then write the report."""
    began, launcher = time.monotonic(), Launcher(plan, folder)
    progress = Progress(
        plan.jobs, folder, cache(plan.planner), positions, launcher.width, began, plan.code
    )
    for next_jobs in plan.strategy.rounds(progress):
        plan.write(folder)  # a job reads itself from there
        carry_out(launcher, plan, folder, next_jobs)
    if plan.grows:
        plan.write(folder)
    conclude(plan, folder)
    if plan.is_sweep and any(r and r.status == "finished" for r in records(plan, folder)):
        from sentiment_lab.analysis.report.page import write_report

        write_report(plan.compared(folder), folder / REPORT_FILE)


def carry_out(launcher: Launcher, plan: Plan, folder: Path, positions: Sequence[int]) -> None:
    """Run those jobs of the plan that is saved in `folder`."""
    if not positions:
        return
    work = partial(_work, folder, launcher.kind != "basic", (platform.node(), os.getpid()))
    if launcher.kind == "basic":  # Hydra's does the same, but composes a config for each job first
        for position in positions:
            work(position)
        return
    try:
        with unmasked_interrupts():
            results = launcher.launch(work, positions)
    except Exception as error:  # each launcher has errors of its own
        _recover(launcher, plan, folder, positions, f"{type(error).__name__}: {error}".strip())
        return
    for result in results:
        _ = result.return_value  # raises what a job could not even record, such as a full disk


@contextmanager
def working_in(folder: Path, plan: Plan) -> Iterator[None]:
    """Keep other processes out of the folder, and say how to go on if the work is cut short."""
    command = f"python -m sentiment_lab resume {shown(folder)}"
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(folder / ".lock", blocking=False))
            for job in plan.jobs:  # a launcher's workers can outlive the command that started them
                with _lock(folder, job).acquire(blocking=False):
                    pass
        except Timeout:
            raise UserError(
                f"Another process is working in '{folder}'. Wait for it, or stop it."
            ) from None
        try:
            with unmasked_interrupts():
                yield
        except KeyboardInterrupt:
            say(f"\nInterrupted. To go on: {command}")
            if plan.grows and (best := winner(plan, folder)):
                say(f"The best run so far is {shown(folder / best[0].name)}")
            raise
        except OSError as error:
            raise UserError(f"{error}\nOnce that is put right, go on with: {command}") from error


def shown(folder: Path) -> str:
    """A path to print: short, and ready for a shell."""
    here = Path.cwd()
    return shlex.quote(str(folder.relative_to(here) if folder.is_relative_to(here) else folder))


def _recover(
    launcher: Launcher, plan: Plan, folder: Path, positions: Sequence[int], error: str
) -> None:
    """A worker that dies takes others with it. Each of their jobs gets another try, alone."""
    found: dict[int, Record | None] = {}
    for position in positions:
        with _lock(folder, plan.jobs[position]):  # waits for a job that is still alive
            found[position] = plan.jobs[position].record(folder)
    cut = {p: r for p, r in found.items() if r and r.status in ("running", "interrupted")}
    if not cut:
        raise UserError(
            f"The launcher failed. {error}\nCheck hydra.launcher.*, then go on with: "
            f"python -m sentiment_lab resume {shown(folder)}"
        )
    for position, record in cut.items():
        if len(positions) > 1:
            carry_out(launcher, plan, folder, [position])
        else:
            record.status = "failed"
            record.error = f"Its process died, perhaps for lack of memory. {error.splitlines()[0]}"
            record.write(folder / plan.jobs[position].name)
    left = [p for p, r in found.items() if p not in cut and not is_done(r)]
    carry_out(launcher, plan, folder, left)


def _lock(folder: Path, job: Job) -> FileLock:
    return FileLock(folder / SCRATCH / f"{job.name}.lock")


def _work(folder: Path, beside_others: bool, started_by: tuple[str, int], position: int) -> None:
    """Runs wherever the launcher puts it, and needs only the folder."""
    plan = Plan.read(folder)
    job = plan.jobs[position]
    label = f"[{plan.strategy.label(plan.jobs, position)}]"
    if plan.code:
        make_importable(plan.code)
    if (platform.node(), os.getpid()) != started_by:
        own_the_process()
    with _lock(folder, job), ExitStack() as stack:
        if is_done(job.record(folder)):
            return  # it waited in a cluster's queue while a resume ran it
        if plan.is_sweep:
            say(("" if beside_others else "\n") + f"{label} {job.title}")
        if plan.is_sweep and beside_others:  # or the jobs' epochs would be mixed up
            (folder / job.name).mkdir(exist_ok=True)
            log = (folder / job.name / LOG_FILE).open("a", 1, "utf-8", "backslashreplace")
            stack.enter_context(redirect_stderr(stack.enter_context(log)))
        record = run_job(job, folder / job.name, plan.code)
    if plan.is_sweep:
        say(f"{label} {_ending(record)}")
        gc.collect()  # Lightning's objects form cycles, which would hold each job's tensors


def _ending(record: Record) -> str:
    if record.status != "finished":
        return f"failed: {record.error}" if record.error else record.status
    if record.unscored:
        return f"finished, but unscored. {record.unscored}"
    metric = record.metric
    scores = (f"{split} {in_words(metric, own[metric])}" for split, own in record.metrics.items())
    return f"{metric}: {', '.join(scores)}"
