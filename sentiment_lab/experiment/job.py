"""One run to be: its resolved, checked config."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from sentiment_lab.config.overrides import Override
from sentiment_lab.config.resolved import Config
from sentiment_lab.experiment.search.space import Point
from sentiment_lab.runs.record import RECORD_FILE, Record

UNSCORED = Override("score_test", False)


@dataclass(frozen=True)
class Job:
    name: str  # its folder within the plan's; "." for a run on its own
    title: str  # what sets it apart from the other jobs
    overrides: list[str]
    command: str
    config: Config
    point: Point = field(default_factory=dict)  # a trial's place in its search's space
    cutoffs: list[float] = field(default_factory=list)  # by epoch, the score needed to go on
    seconds: float | None = None  # the time that a budget leaves it

    def record(self, folder: Path) -> Record | None:
        """None until it has started; `folder` is the plan's."""
        run = folder / self.name
        return Record.read(run) if (run / RECORD_FILE).exists() else None

    def scored_on_test(self) -> "Job":
        return replace(
            self,
            overrides=self.overrides[:-1],  # its last, if any, is score_test=false
            command=self.command.removesuffix(f" {UNSCORED}"),
            config=self.config | {"score_test": True},
        )


def is_done(record: Record | None) -> bool:
    return record is not None and record.status in ("finished", "pruned")


def slug(text: str) -> str:
    """Needs no quoting in a shell."""
    return re.sub(r"[^\w.+]+", "-", text)[: 40 if text.isascii() else 20].strip("-.")
