"""A search's settings, and the space that its trials are drawn from."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, RangeSweep
from hydra.errors import HydraException
from omegaconf import OmegaConf

from sentiment_lab.config.checks import check_values
from sentiment_lab.config.compose import Composer
from sentiment_lab.config.overrides import Override, parse
from sentiment_lab.errors import UserError, suggest
from sentiment_lab.settings import Count, Positive

Point = dict[str, Any]  # for each dimension a number, or a choice as it is typed

_DEFAULT_TRIALS = 30
_OWN_WORD = re.compile(r"\+{0,2}(search(\.[\w.]+)?|budget_minutes)=")
_NUMERIC_WORD = re.compile(
    r"\+{0,2}([\w.]+)=((?:tag\(|int\(|float\().*interval\(.*|(?:interval|range)\(.*)"
)
# The best of these would be the luckiest run or the easiest rows, not the best settings.
_NEVER_SEARCHED = ("seed", "dataset", "metric", "output_dir", "score_test", "refit", "logger")


@dataclass(frozen=True)
class Choice:
    options: dict[str, Any]  # by how each is typed

    @property
    def extremes(self) -> list[str]:
        return list(self.options)

    def nearest(self, value: Any) -> str:
        return next(
            (text for text, each in self.options.items() if each == value), self.extremes[0]
        )

    def tidy(self, drawn: str) -> str:
        return drawn

    def value(self, drawn: str) -> Any:
        return self.options[drawn]


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    log: bool
    step: int | None  # None unless the numbers are whole

    @property
    def extremes(self) -> list[float]:
        return [self.low, self.high]

    def nearest(self, value: Any) -> float:
        value = min(max(value, self.low), self.high) if isinstance(value, int | float) else self.low
        return self.low + round((value - self.low) / self.step) * self.step if self.step else value

    def tidy(self, drawn: float) -> float:
        """Three digits tell trials apart, and keep their commands readable."""
        scale = min(drawn if self.log else math.inf, self.high - self.low)
        return self.nearest(round(drawn, 2 - math.floor(math.log10(scale))))

    def value(self, drawn: float) -> float:
        return drawn


@dataclass(frozen=True)
class Space:
    fixed: list[Override]
    dimensions: dict[str, Choice | Interval]

    def overrides(self, point: Point) -> list[Override]:
        drawn = (Override(key, self.dimensions[key].value(each)) for key, each in point.items())
        return [*self.fixed, *drawn]


@dataclass(frozen=True)
class Limits:
    """The `search.*` settings."""

    trials: Count | None = None
    budget_minutes: Positive | None = None
    prune: bool = True
    parallel: Count | None = None  # trials at a time; None leaves it to the launcher


@dataclass
class Search:
    """What a plan keeps in order to add trials."""

    words: list[str]  # the space, as overrides
    trials: int | None
    budget_minutes: float | None
    prune: bool
    parallel: int | None
    score_test: bool = True  # for the winner
    refit: bool = False  # likewise
    seconds: float = 0.0  # spent so far
    first: int = 0  # the position in the plan at which its trials begin
    origin: str = field(default_factory=lambda: str(Path.cwd()))  # where relative paths start

    def searched(self, keys: Iterable[str]) -> list[str]:
        """The word that counts for each of the keys."""
        latest = {word.lstrip("+").partition("=")[0]: word for word in self.words}
        return [latest[key] for key in keys]

    def space(self, composer: Composer) -> Space:
        axes = dict(_axis(word, composer) for word in self.words)
        space = Space(
            [axis for axis in axes.values() if isinstance(axis, Override)],
            {key: axis for key, axis in axes.items() if not isinstance(axis, Override)},
        )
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


def read_search(words: Sequence[str], composer: Composer) -> Search | None:
    """The search that the words name, if any. They take precedence over its file."""
    own = [word for word in words if _OWN_WORD.match(word)]
    typed = parse(own, True, composer.options)
    if several := [key for key, values in typed.items() if len(values) > 1]:
        raise UserError(f"A command runs one search. Give {several[0]} one value.")
    settings = {key.removeprefix("search."): values[0].value for key, values in typed.items()}
    name, names = settings.pop("search", None), composer.options("search")
    if name is None:
        if settings:
            raise UserError(
                f"'{own[-1]}' needs experiment=auto or search=NAME. The names: {', '.join(names)}."
            )
        return None
    if name not in names:
        raise UserError(f"There is no search '{name}'. {suggest(name, names)}")
    stored: Any = OmegaConf.to_container(composer.load(f"search/{name}", []))
    stored = stored.get("search") or {}
    entries = stored.pop("space", None)
    if not isinstance(entries, dict):
        raise UserError(
            f"search/{name}.yaml needs 'space:', with a line for each setting below it."
        )
    node = stored | settings | {"_target_": f"{__name__}.Limits"}
    check_values({"search": node}, [])
    del node["_target_"]
    limits = vars(Limits(**node))
    if not limits["trials"] and not limits["budget_minutes"]:
        limits = limits | {"trials": _DEFAULT_TRIALS}
    return Search([*_words(entries), *(word for word in words if word not in own)], **limits)


def _words(entries: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for name, entry in entries.items():
        key = f"{prefix}{name}"
        if isinstance(entry, dict):
            yield from _words(entry, f"{key}.")
        elif isinstance(entry, list):
            yield f"{key}=choice({','.join(_typed(Override(key, each)) for each in entry)})"
        else:
            yield f"{key}={entry}" if isinstance(entry, str) else str(Override(key, entry))


def _typed(override: Override) -> str:
    return str(override).partition("=")[2]


def _axis(word: str, composer: Composer) -> tuple[str, Override | Choice | Interval]:
    if (match := _NUMERIC_WORD.fullmatch(word)) and (interval := _interval(word, match[2])):
        return match[1], interval
    ((key, values),) = parse([word], True, composer.options).items()
    options = {_typed(each): each.value for each in values}
    return key, Choice(options) if len(options) > 1 else values[0]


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
