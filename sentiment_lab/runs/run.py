"""Finding the runs under some folders. Reads their records only."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from sentiment_lab.errors import UserError
from sentiment_lab.runs.record import RECORD_FILE, Record, find_runs
from sentiment_lab.scoring.metrics import Metric

UNSCORED = "unscored"


@dataclass(frozen=True)
class Run:
    """A finished run: where it is, and its record."""

    folder: Path
    record: Record

    @cached_property
    def given(self) -> dict[str, Any]:
        """Config groups and dotted keys alike, as a user would name them."""
        record = self.record
        return {**record.choices, **record.settings, "dataset": record.dataset}

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Those that were given, with the value that each null came to."""
        chosen = dict(self.record.training.get("chosen", {}))
        chosen.pop("trainer.max_time", None)  # what was left of a budget, which no two runs share
        return {**self.given, **chosen, "metric": self.given.get("metric") or self.record.metric}

    @property
    def seed(self) -> int:
        """Its `seed` setting."""
        return self.given.get("seed") or 0

    @property
    def fold(self) -> int:
        """Its `dataset.fold` setting."""
        return self.given.get("dataset.fold") or 0

    @property
    def paths(self) -> list[Path]:
        """The files or folders that its `dataset.path` names."""
        named = self.given.get("dataset.path") or []
        return list(map(Path, [named] if isinstance(named, str) else named))

    @cached_property
    def started(self) -> float:
        """When it began, as a timestamp, which compares across time zones."""
        return datetime.fromisoformat(self.record.started).timestamp()

    @property
    def order(self) -> tuple[float, Path]:
        """The key that sorts runs from oldest to newest."""
        return self.started, self.folder

    @property
    def is_ensemble(self) -> bool:
        """Whether it combines other runs."""
        return self.record.is_ensemble

    @property
    def closes_recipe(self) -> bool:
        """Whether it is an ensemble that a recipe made of its own runs."""
        return self.is_ensemble and "experiment" in self.record.choices

    def stands_in_for(self, other: "Run") -> bool:
        """Whether this closes a recipe, and `other` is an earlier run of that recipe."""
        # Format 1 counts whole seconds, and a member can start in the same one.
        earlier = other.order < self.order if other.is_ensemble else other.started <= self.started
        return self.closes_recipe and earlier and self.folder.parent == other.folder.parent


@dataclass(frozen=True)
class Unranked:
    """A run that is in no row of the leaderboard, and why."""

    folder: Path
    status: str  # the record's, or "unscored", "unreadable", "repeated" or "incomplete"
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
        if record.status == "finished" and record.unscored:
            others.append(Unranked(folder, UNSCORED, record.unscored))
        elif record.status == "finished":
            finished.append(Run(folder, record))
        else:
            others.append(Unranked(folder, record.status, record.error or ""))
    return sorted(finished, key=lambda run: run.order), others


def usual_metric(runs: Iterable[Run]) -> Metric:
    """The metric that most of the runs were trained for."""
    return Counter(run.record.metric for run in runs).most_common(1)[0][0]


def _check(record: Record) -> None:
    """Refuse a record that is sound JSON but was edited into something else."""
    for name, default in vars(Record()).items():
        if default is not None and not isinstance(getattr(record, name), type(default)):
            raise UserError(f"{RECORD_FILE} is damaged at '{name}'.")
    if record.status != "finished" or record.unscored:
        return
    scores = record.metrics.get("val")
    if not (isinstance(scores, dict) and record.metric in scores):
        raise UserError(f"{RECORD_FILE} has no validation score.")
    try:
        datetime.fromisoformat(record.started)
    except ValueError:
        raise UserError(f"{RECORD_FILE} is damaged at 'started'.") from None
