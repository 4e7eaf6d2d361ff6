"""What a leaderboard is made of."""

from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from sentiment_lab.runs.configurations import Configuration, spelled
from sentiment_lab.runs.record import Record
from sentiment_lab.runs.run import Unranked
from sentiment_lab.scoring.statistics import Estimate


@dataclass(frozen=True)
class Comparison:
    """A row against the top row of its block."""

    split: str
    lead: float  # by how much the top row is better; negative if it is worse
    p_value: float  # corrected for the number of rows
    covers_seeds: bool
    lopsided: bool  # even its best seed trails by more than the width of the top row's interval


@dataclass
class Row:
    configuration: Configuration
    val: Estimate
    test: Estimate | None
    settings: dict[str, Any]  # those that differ within the block
    rank: int = 1
    comparison: Comparison | None = None
    stands_for: list[float] = field(default_factory=list)  # its group's validation scores

    @property
    def model(self) -> str:
        return self.configuration.first.record.model

    @property
    def details(self) -> str:
        return " ".join(f"{key}={brief(value)}" for key, value in self.settings.items())

    @property
    def name(self) -> str:
        return f"{self.model} {self.details}".strip()

    @property
    def reported(self) -> Estimate:
        return self.test or self.val

    def covers_seeds(self, scored: Estimate) -> bool:
        return len(scored.scores) > 1 or not self.configuration.first.record.depends_on_seed

    def mean(self, of: Callable[[Record], float | None]) -> float | None:
        """The mean over those of its runs that have the figure."""
        values = [of(run.record) for run in self.configuration.runs]
        known = [value for value in values if value is not None]
        return fmean(known) if known else None

    def recorded(self, split: str, metric: str) -> float | None:
        return self.mean(lambda record: record.metrics.get(split, {}).get(metric))


@dataclass
class Block:
    """Rows that were scored on the same examples."""

    title: str
    metric: str
    ranked: list[Row]
    rows: list[Row]  # those to show

    @property
    def record(self) -> Record:
        return self.ranked[0].configuration.first.record


@dataclass(frozen=True)
class Leaderboard:
    blocks: list[Block]
    unranked: list[Unranked]
    group_by: str | None = None


def brief(value: Any) -> str:
    """A setting's value, without the many digits that a search draws."""
    return f"{value:.4g}" if isinstance(value, float) else spelled(value)


def goodness(metric: str, score: float) -> float:
    """The score with the sign that makes higher better."""
    return -score if metric == "log_loss" else score
