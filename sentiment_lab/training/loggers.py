"""The `logger` group. Our TensorBoard and MLflow need no torch, so baselines stay quick."""

import json
import logging
import os
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable
from urllib.parse import quote

from filelock import FileLock

from sentiment_lab.cache import digest
from sentiment_lab.errors import UserError
from sentiment_lab.files import atomic
from sentiment_lab.importing import import_extra
from sentiment_lab.runs.record import Record
from sentiment_lab.terminal import say
from sentiment_lab.training.process import kept_environment, kept_log_levels


class Log:
    """One run's log. It keeps nothing open, so that it can go to another process."""

    def epoch(self, row: Mapping[str, float]) -> None:
        """Log a row of `metrics.csv`."""
        values = {name: value for name, value in row.items() if name != "epoch"}
        self._try(values, int(row["epoch"]), "running")

    def end(self, record: Record) -> None:
        """Log the final scores, and how the run ended."""
        scores = {
            f"{split}/{name}": value
            for split, found in record.metrics.items()
            for name, value in found.items()
            if isinstance(value, float)
        }
        self._try(scores, record.training.get("best_epoch", 1), record.status)

    def write(self, values: Mapping[str, float], step: int, status: str) -> None:
        """Log some numbers. `status` is the run's, as in its record."""
        raise NotImplementedError

    def _try(self, values: Mapping[str, float], step: int, status: str) -> None:
        try:
            self.write(values, step, status)
        except Exception as error:  # a server that is down must not cost the run
            say(f"The logger failed, and the run goes on without it: {error}")


@runtime_checkable
class Logger(Protocol):
    """What the group takes besides Lightning's loggers."""

    def open(self, folder: Path, record: Record) -> Log:
        """Begin the run's log with its settings, or continue it."""


def members(group: Any) -> list[Any]:
    """The objects of a setting that may hold none, one, or several in a list or by name."""
    if isinstance(group, Mapping | list):
        parts = group.values() if isinstance(group, Mapping) else group
        return [each for part in parts for each in members(part)]
    return [] if group is None else [group]


def open_logs(group: Any, folder: Path, record: Record) -> list[Log]:
    """Begin or continue a run's log with each logger of the built `logger` setting.

    One that is still a partial gets the run's folder as its `save_dir`.
    """
    logs = []
    for given in members(group):
        each = given(save_dir=folder) if isinstance(given, partial) else given
        if isinstance(each, Logger):
            logs.append(each.open(folder, record))
        elif hasattr(each, "log_metrics"):
            each.log_hyperparams(_hyperparameters(record))
            logs.append(LightningLog(each))
        else:
            raise UserError(f"logger holds {each!r}. Name a Lightning logger with _target_.")
    return logs


@dataclass(frozen=True)
class LightningLog(Log):
    """A run's log in one of Lightning's loggers, which a network's Trainer is given too."""

    logger: Any

    def write(self, values: Mapping[str, float], step: int, status: str) -> None:
        self.logger.log_metrics(dict(values), step)
        self.logger.save()
        if status != "running":
            self.logger.finalize("success" if status == "finished" else "failed")


@dataclass(frozen=True)
class TensorBoard:
    """Event files in the run's folder."""

    def __post_init__(self) -> None:
        import_extra("tensorboard", "tensorboard")

    def open(self, folder: Path, record: Record) -> Log:
        from tensorboard.plugins.hparams.summary_v2 import hparams_pb

        # A new file each time, since a killed run may have left half an event in its last one.
        log = _EventFile(folder / "tensorboard" / f"events.out.tfevents.{time.time():.6f}")
        log.path.parent.mkdir(exist_ok=True)
        log.append([hparams_pb(_hyperparameters(record))], 0)
        return log


@dataclass(frozen=True)
class _EventFile(Log):
    path: Path

    def write(self, values: Mapping[str, float], step: int, status: str) -> None:
        from tensorboard.plugins.scalar.summary_v2 import scalar_pb

        self.append((scalar_pb(name, value) for name, value in values.items()), step)

    def append(self, summaries: Iterable[Any], step: int) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        with self.path.open("ab") as file:
            for summary in summaries:
                event = Event(wall_time=time.time(), step=step, summary=summary)
                RecordWriter(file).write(event.SerializeToString())


@dataclass(frozen=True)
class MLflow:
    """Runs on a tracking server, or else in a SQLite file under `output_dir`."""

    uri: str | None = None
    experiment: str | None = None

    def __post_init__(self) -> None:
        with _mlflow():
            pass

    def open(self, folder: Path, record: Record) -> Log:
        output_dir, key = Path(record.settings["output_dir"]), digest(str(folder))
        # Without the lock, parallel jobs would each create the store and the experiment.
        with _mlflow() as mlflow, FileLock(output_dir / ".mlflow.lock"):
            uri = self.uri or _database(mlflow, output_dir / "mlflow.db")
            client, name = mlflow.MlflowClient(uri), self.experiment or record.dataset
            found = client.get_experiment_by_name(name)
            artifacts = None if self.uri else (output_dir / "mlartifacts").as_uri()
            experiment = found.experiment_id if found else client.create_experiment(name, artifacts)
            if begun := client.search_runs([experiment], f"tags.folder_key = '{key}'"):
                return _TrackedRun(uri, begun[0].info.run_id)
            tags = {"folder": str(folder), "folder_key": key}
            run = client.create_run(experiment, tags=tags, run_name=folder.name).info.run_id
            settings = _hyperparameters(record).items()
            client.log_batch(run, params=[mlflow.entities.Param(k, str(v)) for k, v in settings])
        return _TrackedRun(uri, run)


@dataclass(frozen=True)
class _TrackedRun(Log):
    uri: str
    run: str

    def write(self, values: Mapping[str, float], step: int, status: str) -> None:
        with _mlflow() as mlflow:
            client, now = mlflow.MlflowClient(self.uri), int(time.time() * 1000)
            metrics = [mlflow.entities.Metric(name, v, now, step) for name, v in values.items()]
            client.log_batch(self.run, metrics, tags=[mlflow.entities.RunTag("status", status)])
            if status != "running":
                ending = status.upper() if status in ("finished", "failed") else "KILLED"
                client.set_terminated(self.run, ending)


if TYPE_CHECKING:
    _BUILT_IN: tuple[type[Logger], ...] = (TensorBoard, MLflow)


@contextmanager
def _mlflow() -> Iterator[Any]:
    """By default, MLflow reports its use to its makers and prints a link for each run."""
    with kept_environment():
        os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
        os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
        mlflow = import_extra("mlflow", "mlflow")
        with kept_log_levels(["mlflow"]):
            logging.getLogger("mlflow").setLevel(logging.WARNING)
            yield mlflow


def _database(mlflow: Any, path: Path) -> str:
    """The address of a SQLite store. It is made aside, since half of one cannot be opened."""
    if not path.exists():
        # MLflow keeps the file open, and Windows then refuses to rename it, so a copy moves in.
        with TemporaryDirectory(ignore_cleanup_errors=True) as aside, atomic(path) as draft:
            made = Path(aside, path.name)
            mlflow.MlflowClient(f"sqlite:///{quote(str(made))}")
            shutil.copyfile(made, draft)
    return f"sqlite:///{quote(str(path))}"


def _hyperparameters(record: Record) -> dict[str, Any]:
    return {
        key: value if isinstance(value, str | int | float) else json.dumps(value)
        for key, value in (record.choices | record.settings).items()
        if key.partition(".")[0] not in ("logger", "output_dir", "score_test")
    }
