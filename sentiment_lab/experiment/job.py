"""One run to be: its resolved, checked config."""

import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sentiment_lab.config.overrides import Override
from sentiment_lab.config.resolved import Config
from sentiment_lab.runs.record import RECORD_FILE, Record

Point = dict[str, Any]  # for each dimension of a search a number, or a choice as it is typed

# A search or a recipe does these for the run that it chooses, and for no other.
HELD_BACK = (Override("score_test", False), Override("refit", False))


@dataclass(frozen=True)
class Job:
    """A run as its plan holds it, before and after it has started."""

    name: str  # its folder within the plan's; "." for a run on its own
    title: str  # what sets it apart from the other jobs
    overrides: list[str]
    command: str
    config: Config
    point: Point = field(default_factory=dict)  # a trial's place in its search's space
    cutoffs: list[float] = field(default_factory=list)  # by epoch, the score needed to go on
    seconds: float | None = None  # the time that a budget leaves it
    hydra: dict[str, Any] = field(default_factory=dict)  # Hydra's own settings, by dotted key
    given: list[str] = field(default_factory=list)  # the keys that are not left at their defaults

    def record(self, folder: Path) -> Record | None:
        """None until it has started; `folder` is the plan's."""
        run = folder / self.name
        return Record.read(run) if (run / RECORD_FILE).exists() else None

    def as_chosen(self, score_test: bool, refit: bool) -> "Job":
        """The same job with what a search or a recipe held back, and the command for that."""
        old = list(map(str, HELD_BACK))
        new = [] if score_test else ["score_test=false"]
        new += ["refit=true"] if refit else []
        overrides = [word for word in self.overrides if word not in old]
        command = [word for word in shlex.split(self.command) if word not in old]
        return replace(
            self,
            overrides=[*overrides, *new] if overrides else [],  # an ensemble takes none
            command=shlex.join([*command, *new]) if overrides else self.command,
            config=self.config | {"score_test": score_test, "refit": refit},
        )


def is_done(record: Record | None) -> bool:
    """Whether the job of that record needs no more work."""
    return record is not None and record.status in ("finished", "pruned", "debug")
