"""Finding the runs under some folders. Reads their records only."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sentiment_lab.errors import UserError
from sentiment_lab.runs.record import ENSEMBLE, RECORD_FILE, Record, find_runs
from sentiment_lab.scoring.metrics import Metric


@dataclass(frozen=True)
class Run:
    folder: Path
    record: Record

    @property
    def settings(self) -> dict[str, Any]:
        """Config groups and dotted keys alike, as a user would name them."""
        record = self.record
        return {**record.choices, **record.settings, "dataset": record.dataset}

    def concludes(self, other: "Run") -> bool:
        """Whether this is the ensemble that a recipe chose, and `other` is a run of that recipe."""
        chosen = self.record.model == ENSEMBLE and "experiment" in self.record.choices
        return chosen and self.folder.parent == other.folder.parent


@dataclass(frozen=True)
class Unranked:
    folder: Path
    status: str  # the record's, or "unreadable", "repeated" or "incomplete"
    reason: str = ""


def read_runs(folders: Sequence[Path]) -> tuple[list[Run], list[Unranked]]:
    """The finished runs, oldest first, and all the others."""
    found = {path.resolve(): path for folder in folders for path in find_runs(folder)}
    finished, others = [], []
    for folder in found.values():
        try:
            record = Record.read(folder)
            _check(record)
        except UserError as error:
            others.append(Unranked(folder, "unreadable", str(error)))
            continue
        if record.status == "finished":
            finished.append(Run(folder, record))
        else:
            others.append(Unranked(folder, record.status, record.error or ""))
    return sorted(finished, key=lambda run: run.record.started), others


def usual_metric(runs: Iterable[Run]) -> Metric:
    """The metric that most of the runs were trained for."""
    return Counter(run.record.metric for run in runs).most_common(1)[0][0]


def _check(record: Record) -> None:
    """Refuse a record that is sound JSON but was edited into something else."""
    for name, default in vars(Record()).items():
        if default is not None and not isinstance(getattr(record, name), type(default)):
            raise UserError(f"{RECORD_FILE} is damaged at '{name}'.")
    scores = record.metrics.get("val")
    if record.status == "finished" and not (isinstance(scores, dict) and record.metric in scores):
        raise UserError(f"{RECORD_FILE} has no validation score.")
