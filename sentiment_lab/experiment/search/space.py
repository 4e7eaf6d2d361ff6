"""The space that a search's trials are drawn from."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, RangeSweep
from hydra.errors import HydraException

from sentiment_lab.config.compose import Composer
from sentiment_lab.config.overrides import Override, key_of
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.job import Point

_NUMERIC_WORD = re.compile(
    r"\+{0,2}[\w.]+=((?:tag\(|int\(|float\().*interval\(.*|(?:interval|range)\(.*)"
)
# The best of these would be the luckiest run or the easiest rows, not the best settings.
_NEVER_SEARCHED = (
    "seed",
    "dataset",
    "metric",
    "output_dir",
    "score_test",
    "refit",
    "logger",
    "tags",
    "notes",
    "hydra",
)


@dataclass(frozen=True)
class Choice:
    """A dimension with a few values, in no order. A point holds one as it is typed."""

    options: dict[str, Any]  # by how each is typed

    @property
    def extremes(self) -> list[str]:
        """What must be valid for the whole dimension to be."""
        return list(self.options)

    def nearest(self, value: Any) -> str:
        """The choice that is that value, or else the first."""
        return next(
            (text for text, each in self.options.items() if each == value), self.extremes[0]
        )

    def tidy(self, drawn: str) -> str:
        """A choice needs no rounding."""
        return drawn

    def value(self, drawn: str) -> Any:
        """What the setting gets for that draw."""
        return self.options[drawn]


@dataclass(frozen=True)
class Interval:
    """A dimension of numbers between two ends."""

    low: float
    high: float
    log: bool
    step: int | None  # None unless the numbers are whole

    @property
    def extremes(self) -> list[float]:
        """What must be valid for the whole dimension to be."""
        return [self.low, self.high]

    def nearest(self, value: Any) -> float:
        """The number of the dimension that is closest to the value."""
        value = min(max(value, self.low), self.high) if isinstance(value, int | float) else self.low
        return self.low + round((value - self.low) / self.step) * self.step if self.step else value

    def tidy(self, drawn: float) -> float:
        """Three digits tell trials apart, and keep their commands readable."""
        scale = min(drawn if self.log else math.inf, self.high - self.low)
        return self.nearest(round(drawn, 2 - math.floor(math.log10(scale))))

    def value(self, drawn: float) -> float:
        """What the setting gets for that draw."""
        return drawn


@dataclass(frozen=True)
class Space:
    """The overrides that every trial has, and the dimensions along which trials differ."""

    fixed: list[Override]
    dimensions: dict[str, Choice | Interval]

    def overrides(self, point: Point) -> list[Override]:
        """Those of the trial at that point."""
        drawn = (Override(key, self.dimensions[key].value(each)) for key, each in point.items())
        return [*self.fixed, *drawn]


def read_space(words: Sequence[str], composer: Composer) -> Space:
    """The space that some overrides describe; a later one replaces an earlier one for its key."""
    latest = {key_of(word): word for word in words}
    numeric = {key: _NUMERIC_WORD.fullmatch(word) for key, word in latest.items()}
    intervals = {key: match and _interval(match[0], match[1]) for key, match in numeric.items()}
    axes = composer.parse([word for key, word in latest.items() if not intervals[key]], True)
    space = Space([], {})
    for key in latest:
        if interval := intervals[key]:
            space.dimensions[key] = interval
        elif len(options := {as_typed(each): each.value for each in axes[key]}) > 1:
            space.dimensions[key] = Choice(options)
        else:
            space.fixed.append(axes[key][0])
    if not space.dimensions:
        raise UserError(
            "There is nothing to search: every setting has one value. Give one a range, "
            "such as 'optimizer.lr=tag(log,interval(1e-4,1e-2))'."
        )
    for key in space.dimensions:
        if key.partition(".")[0] in _NEVER_SEARCHED:
            raise UserError(
                f"A search cannot choose '{key}'. Give it one value, and sweep it afterwards "
                "with the winner's command."
            )
    return space


def as_typed(override: Override) -> str:
    """Its value as a command line would have it."""
    return str(override).partition("=")[2]


def _interval(word: str, text: str) -> Interval | None:
    """None for a range that is better taken as a list of choices."""
    sweep: Any = None
    with suppress(HydraException):
        sweep = OverridesParser.create().parse_override(f"key={text}").value()
    if isinstance(sweep, RangeSweep):
        steps = sweep.range()
        if isinstance(steps, range) and len(steps) > 1 and steps.step > 0:
            return Interval(steps[0], steps[-1], False, steps.step)
        return None
    if isinstance(sweep, IntervalSweep) and sweep.tags <= {"log"}:
        assert sweep.start is not None and sweep.end is not None
        low, high, log = sweep.start, sweep.end, "log" in sweep.tags
        if (0 if log else -math.inf) < low < high < math.inf:
            return Interval(low, high, log, 1 if isinstance(low, int) else None)
    raise UserError(
        f"Cannot read '{word}'. Write interval(LOW, HIGH), int(interval(LOW, HIGH)) or, "
        "with LOW above zero, tag(log, interval(LOW, HIGH))."
    )
