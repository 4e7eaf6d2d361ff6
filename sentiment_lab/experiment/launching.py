"""Carrying out a saved plan through Hydra's launcher."""

import gc
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout
from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from sentiment_lab.errors import UserError
from sentiment_lab.experiment.composing import Composer
from sentiment_lab.experiment.config import escaped
from sentiment_lab.experiment.overrides import quote
from sentiment_lab.experiment.plan import Plan
from sentiment_lab.experiment.run import run_job
from sentiment_lab.parts import make_importable
from sentiment_lab.runs.record import RECORD_FILE, Record
from sentiment_lab.terminal import say


def start(plan: Plan) -> Path:
    """Save a plan in a new folder and carry it out."""
    _launch_config(Composer(), plan)  # a fault in the launcher's settings leaves no folder behind
    folder = plan.new_folder()
    with working_in(folder):
        plan.write(folder)
        if plan.is_sweep:
            say(f"{len(plan.jobs)} job{'s' * (len(plan.jobs) > 1)} in {shown(folder)}")
            say("\n".join(f"  {number}. {job.title}" for number, job in enumerate(plan.jobs, 1)))
        carry_out(plan, folder, range(len(plan.jobs)))
    return folder


def carry_out(plan: Plan, folder: Path, positions: Sequence[int]) -> None:
    """Run those jobs of the plan that is saved in `folder`."""
    composer = Composer(Path(plan.config_dir) if plan.config_dir else None)
    config = _launch_config(composer, plan, str(folder / ".launcher"))
    launcher = Plugins.instance().instantiate_launcher(
        hydra_context=HydraContext(composer.loader, Callbacks()),
        task_function=partial(_work, folder),
        config=config,
    )
    for result in launcher.launch([[f"job={position}"] for position in positions], 0):
        _ = result.return_value  # raises what a job could not even record, such as a full disk


@contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """Keep other processes out of the folder, and on Ctrl-C say how to go on."""
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise UserError(
            f"Another process is working in '{folder}'. Wait for it, or stop it."
        ) from None
    try:
        with lock:
            yield
    except KeyboardInterrupt:
        say(f"\nInterrupted. To go on: python -m sentiment_lab resume {shown(folder)}")
        raise


def records(plan: Plan, folder: Path) -> list[Record | None]:
    """Each job's record, if it has started."""
    runs = [folder / job.name for job in plan.jobs]
    return [Record.read(run) if (run / RECORD_FILE).exists() else None for run in runs]


def shown(folder: Path) -> str:
    """A path to print: short, and ready for a shell."""
    here = Path.cwd()
    return shlex.quote(str(folder.relative_to(here) if folder.is_relative_to(here) else folder))


def _launch_config(composer: Composer, plan: Plan, scratch: str = ".") -> DictConfig:
    if foreign := [w for w in plan.launcher if not w.lstrip("+")[6:].startswith("launcher")]:
        raise UserError(
            f"'{foreign[0]}' is not supported: of Hydra's own settings, only hydra/launcher and "
            "hydra.launcher.* are. To move the runs, set output_dir."
        )
    overrides = [*plan.launcher, f"hydra.sweep.dir={quote(escaped(scratch))}"]
    return composer.load("launch", overrides, RunMode.MULTIRUN)


def _work(folder: Path, task: DictConfig) -> None:
    """Runs wherever the launcher puts it, and needs only the folder."""
    plan = Plan.read(folder)
    job, code = plan.jobs[task.job], Path(plan.config_dir) if plan.config_dir else None
    if code:
        make_importable(code)
    if plan.is_sweep:
        say(f"\n[{task.job + 1}/{len(plan.jobs)}] {job.title}")
    record = run_job(job, folder / job.name, code)
    if plan.is_sweep:
        scores = (f"{split} {found[record.metric]:.2%}" for split, found in record.metrics.items())
        say(f"Failed: {record.error}" if record.error else f"{record.metric}: {', '.join(scores)}")
    gc.collect()  # Lightning's objects form cycles, which would hold each job's tensors
