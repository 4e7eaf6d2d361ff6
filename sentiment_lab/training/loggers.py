"""A run's settings, epochs and scores, copied to TensorBoard or MLflow. Neither needs torch."""

import json
import logging
import os
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import quote

from filelock import FileLock

from sentiment_lab.cache import digest
from sentiment_lab.files import atomic
from sentiment_lab.importing import import_extra
from sentiment_lab.runs.record import Record
from sentiment_lab.terminal import say


class Log:
    """One run's log. It keeps nothing open, so that it can go to another process."""

    def epoch(self, row: Mapping[str, float]) -> None:
        values = {name: value for name, value in row.items() if name != "epoch"}
        self._try(values, int(row["epoch"]), "running")

    def end(self, record: Record) -> None:
        scores = {
            f"{split}/{name}": value
            for split, found in record.metrics.items()
            for name, value in found.items()
            if isinstance(value, float)
        }
        self._try(scores, record.training.get("best_epoch", 1), record.status)

    def write(self, values: Mapping[str, float], step: int, status: str) -> None:
        raise NotImplementedError

    def _try(self, values: Mapping[str, float], step: int, status: str) -> None:
        try:
            self.write(values, step, status)
        except Exception as error:  # a server that is down must not cost the run
            say(f"The logger failed, and the run goes on without it: {error}")


class Logger(Protocol):
    def open(self, folder: Path, record: Record) -> Log:
        """Begin the run's log with its settings, or continue it."""


@dataclass(frozen=True)
class TensorBoard:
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
    uri: str | None = None
    experiment: str | None = None

    def __post_init__(self) -> None:
        _mlflow()

    def open(self, folder: Path, record: Record) -> Log:
        output_dir, key = Path(record.settings["output_dir"]), digest(str(folder))
        with FileLock(output_dir / ".mlflow.lock"):  # or parallel jobs would each create things
            uri = self.uri or _database(output_dir / "mlflow.db")
            client, name = _mlflow().MlflowClient(uri), self.experiment or record.dataset
            found = client.get_experiment_by_name(name)
            artifacts = None if self.uri else (output_dir / "mlartifacts").as_uri()
            experiment = found.experiment_id if found else client.create_experiment(name, artifacts)
        if begun := client.search_runs([experiment], f"tags.folder_key = '{key}'"):
            return _TrackedRun(uri, begun[0].info.run_id)
        tags = {"folder": str(folder), "folder_key": key}
        run = client.create_run(experiment, tags=tags, run_name=folder.name).info.run_id
        settings = _hyperparameters(record).items()
        client.log_batch(run, params=[_mlflow().entities.Param(k, str(v)) for k, v in settings])
        return _TrackedRun(uri, run)


@dataclass(frozen=True)
class _TrackedRun(Log):
    uri: str
    run: str

    def write(self, values: Mapping[str, float], step: int, status: str) -> None:
        mlflow, now = _mlflow(), int(time.time() * 1000)
        client = mlflow.MlflowClient(self.uri)
        metrics = [mlflow.entities.Metric(name, v, now, step) for name, v in values.items()]
        client.log_batch(self.run, metrics, tags=[mlflow.entities.RunTag("status", status)])
        if status != "running":
            ending = status.upper() if status in ("finished", "failed") else "KILLED"
            client.set_terminated(self.run, ending)


def _mlflow() -> Any:
    # Unless told otherwise, MLflow reports its use to its makers and prints a link for each run.
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    mlflow = import_extra("mlflow", "mlflow")
    logging.getLogger("mlflow").setLevel(logging.WARNING)
    return mlflow


def _database(path: Path) -> str:
    """The address of a SQLite store. It is made aside, since half of one cannot be opened."""
    if not path.exists():
        with atomic(path) as draft:
            _mlflow().MlflowClient(f"sqlite:///{quote(str(draft))}")
    return f"sqlite:///{quote(str(path))}"


def _hyperparameters(record: Record) -> dict[str, Any]:
    return {
        key: value if isinstance(value, str | int | float) else json.dumps(value)
        for key, value in (record.choices | record.settings).items()
        if key.partition(".")[0] not in ("logger", "output_dir", "score_test")
    }
