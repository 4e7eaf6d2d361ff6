"""What a leaderboard is made of."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

from sentiment_lab.runs.configurations import Configuration, spelled
from sentiment_lab.runs.record import Record
from sentiment_lab.runs.run import Run, Unranked
from sentiment_lab.runs.selection import best_seeds_first
from sentiment_lab.scoring.statistics import LEVEL, Estimate


@dataclass(frozen=True)
class Comparison:
    """A row against the reference of its block."""

    split: str
    lead: float  # by how much the reference is better; negative if it is worse
    p_value: float  # corrected for the number of rows
    covers_seeds: bool
    lopsided: bool  # even its best seed trails by more than the width of the reference's interval

    @property
    def differs(self) -> bool:
        """Whether the gap is more than the luck of the examples and of training."""
        return self.covers_seeds and self.p_value < LEVEL


@dataclass
class Row:
    """A configuration with its scores and its place in a block."""

    configuration: Configuration
    val: Estimate
    test: Estimate | None
    settings: dict[str, Any]  # those that differ within the block
    variant: dict[str, Any]  # of those, the ones that tell it from other rows of its model
    rank: int = 1
    comparison: Comparison | None = None
    stands_for: list[float] = field(default_factory=list)  # its group's validation scores

    @property
    def model(self) -> str:
        """The option of the `model` group, as programs know it."""
        return self.configuration.first.record.model

    @property
    def title(self) -> str:
        """The model's name for a reader, such as `cnn+ratios`."""
        return self.configuration.first.record.title

    @property
    def details(self) -> str:
        """Its settings on one line."""
        return " ".join(assignments(self.settings))

    @property
    def name(self) -> str:
        """Its title, with the settings that tell it from other rows of that title."""
        return labelled(self.title, self.variant)

    @property
    def reported(self) -> Estimate:
        """The score on test, or on validation if test was left unscored."""
        return self.test or self.val

    def covers_seeds(self, scored: Estimate) -> bool:
        """Whether that score's interval includes the luck of training."""
        return len(scored.scores) > 1 or not self.configuration.first.record.depends_on_seed

    def folders(self, metric: str) -> list[Path]:
        """Those of its runs, from the best seed on validation to the worst."""
        seeds = best_seeds_first(self.configuration.seeds, metric)
        return [run.folder for folds in seeds for run in folds]

    def mean(self, of: Callable[[Record], float | None]) -> float | None:
        """The mean over those of its runs that have the figure."""
        values = [of(run.record) for run in self.configuration.runs]
        known = [value for value in values if value is not None]
        return fmean(known) if known else None

    def recorded(self, split: str, metric: str) -> float | None:
        """The mean of a score as its runs recorded it."""
        return self.mean(lambda record: record.metrics.get(split, {}).get(metric))


@dataclass
class Block:
    """Rows that were scored on the same examples."""

    title: str
    metric: str
    ranked: list[Row]
    rows: list[Row]  # those to show
    chosen: Run  # the one that `predict` would take from this block
    baseline: Row | None = None  # the one that `--baseline` names
    notes: list[str] = field(default_factory=list)  # on what the options did to it

    @property
    def reference(self) -> Row:
        """The row that the others are tested against."""
        return self.baseline or self.ranked[0]

    @property
    def record(self) -> Record:
        """The top row's first record, for what the whole block shares."""
        return self.ranked[0].configuration.first.record

    @cached_property
    def chosen_row(self) -> Row:
        """The row of the chosen run."""
        return next(row for row in self.ranked if self.chosen in row.configuration.runs)


@dataclass(frozen=True)
class Leaderboard:
    """All the blocks, and the runs that are in none."""

    blocks: list[Block]
    unranked: list[Unranked]
    group_by: str | None = None


def labelled(title: str, settings: dict[str, Any]) -> str:
    """A model's name with some of its settings, as in `nbsvm (min_count=2)`."""
    return f"{title} ({', '.join(assignments(settings))})" if settings else title


def assignments(settings: dict[str, Any]) -> list[str]:
    """Each setting as `key=value`."""
    return [f"{key}={brief(value)}" for key, value in settings.items()]


def brief(value: Any) -> str:
    """A setting's value for a reader: few digits, and a class as `StepLR(step_size=2)`."""
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, list):
        return f"[{','.join(map(brief, value))}]"
    if not isinstance(value, dict):
        return spelled(value)
    pairs = [(key, brief(each)) for key, each in value.items() if not str(key).startswith("_")]
    if target := value.get("_target_"):
        return f"{target.rpartition('.')[2]}({','.join(f'{key}={each}' for key, each in pairs)})"
    return "{" + ",".join(f"{key}:{each}" for key, each in pairs) + "}"
