"""Hydra's launchers, each set up so that jobs side by side share the cores and the GPUs."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path

from hydra.core.utils import JobReturn, env_override
from omegaconf import DictConfig, open_dict

from sentiment_lab.config.internals import Loader
from sentiment_lab.config.overrides import escape, key_of, quote
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.plan import Plan
from sentiment_lab.importing import import_extra

SCRATCH = ".launcher"  # within a plan's folder

_EXTRAS = {  # option: its plugin, and the extra that installs it
    "joblib": ("hydra_joblib_launcher", "joblib"),
    "submitit_local": ("hydra_submitit_launcher", "slurm"),
    "submitit_slurm": ("hydra_submitit_launcher", "slurm"),
    "ray": ("hydra_ray_launcher", "ray"),
}
_THREADS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_TRIALS_ON_A_CLUSTER = 4
_REQUEUES = 20  # at its time limit a job is queued again, and goes on from its checkpoint


class Launcher:
    """Making one checks its settings and starts nothing."""

    def __init__(self, plan: Plan, folder: Path = Path()) -> None:
        self._plan, self._folder = plan, folder
        self.kind, self.width = "basic", 1
        self.gpus: list[str] = []  # a share for each worker, in turn
        self.environment: dict[str, str] = {}
        if plan.launcher:
            self._set_up(plan)

    @cached_property
    def loader(self) -> Loader:
        """Of the user's files and the built-in ones."""
        return Loader(self._plan.code)

    @cached_property
    def config(self) -> DictConfig:
        """Hydra's whole config, with the launcher's settings under `hydra.launcher`."""
        return _compose(self.loader, self._plan.launcher, self._folder / SCRATCH)

    def _set_up(self, plan: Plan) -> None:
        settings = self.config.hydra.launcher
        self.kind = settings._target_.rpartition(".")[2].removesuffix("Launcher").lower()
        # From the whole plan and not from what is left of it: scores depend on the threads.
        most = plan.strategy.most_at_once(plan.jobs)
        self.width = 1 if self.kind == "basic" else _TRIALS_ON_A_CLUSTER
        if self.kind == "joblib":
            self.gpus = gpu_shares(plan)
            self._share_cores(settings.n_jobs, most)
            settings.n_jobs, settings.batch_size = self.width, "1"
        elif self.kind == "local":
            self._share_cores(-1, most)
        elif self.kind == "slurm":
            self.environment = dict.fromkeys(_THREADS, str(settings.cpus_per_task or 1))
            if "hydra.launcher.max_num_timeout" not in map(key_of, plan.launcher):
                settings.max_num_timeout = _REQUEUES
        elif self.kind == "ray":  # which caps each job's threads by itself
            self.environment = {"RAY_USAGE_STATS_ENABLED": "0"}
            with open_dict(settings.ray.init):  # the dashboard is a server that nobody asked for
                settings.ray.init.setdefault("include_dashboard", False)

    def launch(self, work: Callable[[int], None], positions: Sequence[int]) -> list[JobReturn]:
        """Call `work` with each position, wherever the launcher runs its jobs, and wait."""
        task = partial(_task, work, self.gpus if self.width > 1 else [])
        plugin = self.loader.launcher(self.config, task)
        # submitit's local executor would start every job at once.
        step = self.width if self.kind == "local" else len(positions)
        words = [[f"job={position}"] for position in positions]
        with env_override(self.environment):
            batches = [plugin.launch(words[i : i + step], i) for i in range(0, len(words), step)]
        return [result for batch in batches for result in batch]

    def _share_cores(self, workers: int, most: int | None) -> None:
        """A negative number of workers counts back from all cores, as in joblib."""
        from joblib import cpu_count  # knows of affinity and of a container's quota

        cores = cpu_count()
        if workers == 0:
            raise UserError("hydra.launcher.n_jobs=0 runs nothing. Use 1 or more, or -1 for all.")
        if workers < 0:
            workers = min(max(cores + 1 + workers, 1), len(self.gpus) or cores)
        self.width = min(workers, most or workers)
        threads = max(cores // self.width, 1)
        if (allowed := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
            threads = min(threads, int(allowed) or threads)
        self.environment = dict.fromkeys(_THREADS, str(threads))


def gpu_shares(plan: Plan) -> list[str]:
    """The visible GPUs, in groups as large as a job needs. None if a job names its own."""
    trainers = [job.config["trainer"] for job in plan.jobs if "trainer" in job.config]
    needs = [each.get("devices") for each in trainers if each.get("accelerator") != "cpu"]
    if not needs or not all(isinstance(need, int) and need > 0 for need in needs):
        return []
    import torch

    count, size = torch.cuda.device_count(), max(needs)
    named = os.environ.get("CUDA_VISIBLE_DEVICES")
    gpus = named.split(",") if named else list(map(str, range(count)))
    return [",".join(gpus[start : start + size]) for start in range(0, count - size + 1, size)]


def _task(work: Callable[[int], None], gpus: Sequence[str], task: DictConfig) -> None:
    if multiprocessing.get_start_method(allow_none=True) == "loky":
        # joblib's own, which the processes that DDP spawns from here would not know
        multiprocessing.set_start_method("spawn", force=True)
    if gpus:  # workers are numbered as they start, and CUDA ties each to its share for life
        worker = int(multiprocessing.current_process().name.rpartition("-")[2])
        os.environ["CUDA_VISIBLE_DEVICES"] = gpus[(worker - 1) % len(gpus)]
    work(task.job)


def _compose(loader: Loader, words: Sequence[str], scratch: Path) -> DictConfig:
    for word in words:
        key, _, option = word.lstrip("+").partition("=")
        if key == "hydra/launcher" and option == "ray_aws":
            raise UserError(
                "ray_aws gives its jobs no shared folder. Start a cluster that has one, and use "
                "hydra/launcher=ray hydra.launcher.ray.init.address=auto."
            )
        if key == "hydra/launcher" and option in _EXTRAS:
            plugin, extra = _EXTRAS[option]
            import_extra(f"hydra_plugins.{plugin}", extra)
    folder = f"hydra.sweep.dir={quote(escape(str(scratch)))}"
    return loader.for_launcher([*words, folder])
