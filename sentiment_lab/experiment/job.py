"""One run to be: its resolved, checked config."""

import re
import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path

from sentiment_lab.config.overrides import Override
from sentiment_lab.config.resolved import Config
from sentiment_lab.experiment.search.space import Point
from sentiment_lab.runs.record import RECORD_FILE, Record

# A search or a recipe does these for the run that it chooses, and for no other.
HELD_BACK = (Override("score_test", False), Override("refit", False))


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
        return self.as_chosen(score_test=True, refit=False)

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
    return record is not None and record.status in ("finished", "pruned")


def stems(paths: str | list[str]) -> str:
    """The name of a file without its suffix, or those of several files."""
    return "+".join(
        Path(str(each)).stem for each in (paths if isinstance(paths, list) else [paths])
    )


def slug(text: str) -> str:
    """Needs no quoting in a shell."""
    return re.sub(r"[^\w.+]+", "-", text)[: 40 if text.isascii() else 20].strip("-.")
