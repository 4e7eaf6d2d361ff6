"""From a command's overrides to checked jobs."""

import itertools
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from sentiment_lab.cache import digest
from sentiment_lab.config.checks import check
from sentiment_lab.config.compose import Composed, Composer
from sentiment_lab.config.overrides import Override, command_line, is_path, parse
from sentiment_lab.config.resolved import build, flatten, read_config
from sentiment_lab.errors import UserError, suggest
from sentiment_lab.experiment.job import HELD_BACK, Job, slug, stems
from sentiment_lab.experiment.search.space import Interval, Point, Search, Space


class Planner:
    """Turns overrides into checked jobs."""

    def __init__(self, config_dir: str | None, saved: str | None) -> None:
        self.composer = Composer(Path(config_dir) if config_dir else None)
        self.saved = read_config(Path(saved)) if saved else None
        paths = {"config-dir": config_dir, "config": saved}
        self.flags = [f"--{flag}={path}" for flag, path in paths.items() if path]

    def grid(self, words: Sequence[str], sweep: bool) -> list[Job]:
        """Every combination of the overrides' values; those that come out the same, once."""
        axes = parse(words, sweep, self.composer.options)
        if len(axes.get("output_dir", ())) > 1:
            raise UserError("A sweep has one folder. Give output_dir one value, without commas.")
        composed = self._checked(itertools.product(*axes.values()), axes)
        distinct: dict[str, Composed] = {}
        for each in composed:
            distinct.setdefault(digest(each.config), each)
        jobs = []
        for number, each in enumerate(distinct.values(), 1):
            apart = _apart(each, [key for key, values in axes.items() if len(values) > 1])
            name = f"{number:0{len(str(len(distinct)))}}_{slug('_'.join(map(_brief, apart)))}"
            jobs.append(self._job(name if sweep else ".", apart, each))
        return jobs

    def steps(
        self, steps: Sequence[Sequence[str]], words: Sequence[str], strict: bool
    ) -> list[Job]:
        """A job for each step, unscored on test. If `strict`, each word must apply to one."""
        typed = parse(words, False, self.composer.options)
        own = [parse(step, False, self.composer.options) for step in steps]
        combined = [_unscored(values[0] for values in (each | typed).values()) for each in own]
        keys = {key for each in own for key in each} | (typed.keys() if strict else set())
        return [self._job("", [], each) for each in self._checked(combined, sorted(keys))]

    def first_trial(self, search: Search) -> Job:
        """The defaults, as far as the space has them. Checks the space's extremes on the way."""
        space = search.space(self.composer)
        groups = {
            key: each.extremes
            for key, each in space.dimensions.items()
            if key in self.composer.groups
        }
        others = {
            key: each.extremes
            for key, each in space.dimensions.items()
            if key not in self.composer.groups
        }
        choices = [dict(zip(groups, c, strict=True)) for c in itertools.product(*groups.values())]
        points = [
            chosen | {key: ends[turn % len(ends)] for key, ends in others.items()}
            for chosen in choices
            for turn in range(max(map(len, others.values()), default=1))
        ]
        keys = [*(each.key for each in space.fixed), *space.dimensions]
        self._checked(map(space.overrides, points), keys)
        plain = self.composer.compose(space.overrides(choices[0]), self.saved).config
        search.score_test, search.refit = plain["score_test"], plain["refit"]
        defaults = flatten(plain) | plain["choices"]
        for key, each in space.dimensions.items():
            if isinstance(each, Interval) and not each.step and type(defaults.get(key)) is int:
                raise UserError(f"'{key}' takes whole numbers. Write int(interval(LOW, HIGH)).")
        point = {key: each.nearest(defaults.get(key)) for key, each in space.dimensions.items()}
        return self.trial(space, point, 1)

    def trial(self, space: Space, point: Point, number: int) -> Job:
        (composed,) = self._checked([_unscored(space.overrides(point))])
        job = self._job(f"trial_{number:03}", _apart(composed, point), composed)
        return replace(job, point=point)

    def _checked(
        self, combinations: Iterable[Sequence[Override]], keys: Iterable[str] = ()
    ) -> list[Composed]:
        """Each of `keys` must apply to one of the combinations."""
        composed = [self.composer.compose(each, self.saved) for each in combinations]
        used = {override.key for job in composed for override in job.used}
        known = set().union(*(job.keys for job in composed))
        models = ", ".join(dict.fromkeys(job.config["choices"]["model"] for job in composed))
        if unused := [key for key in keys if key not in used]:
            raise UserError(
                "\n".join(
                    f"'{key}' is not a setting of model={models}. "
                    + (suggest(key, known) or "--cfg lists the settings.")
                    for key in unused
                )
            )
        for each in composed:
            check(each.config)
            build(each.config["logger"])
        return composed

    def _job(self, name: str, apart: Sequence[Override], composed: Composed) -> Job:
        overrides = list(map(str, composed.used))
        command = command_line([*self.flags, *overrides])
        return Job(name, " ".join(map(str, apart)), overrides, command, composed.config)


def _unscored(overrides: Iterable[Override]) -> list[Override]:
    return list({each.key: each for each in (*overrides, *HELD_BACK)}.values())


def _apart(composed: Composed, varied: Collection[str]) -> list[Override]:
    model = Override("model", composed.config["choices"]["model"])
    return [each for each in composed.used if each.key in varied] or [model]


def _brief(override: Override) -> str:
    if is_path(override.key):
        return stems(override.value)
    if override.key in ("experiment", "dataset", "model", "tokenizer", "embedding"):
        return str(override.value)
    return f"{override.key.rpartition('.')[2]}-{override.value}"
