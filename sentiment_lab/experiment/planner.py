"""From a command's overrides to checked jobs."""

import itertools
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from sentiment_lab.cache import digest
from sentiment_lab.config.compose import PRIMARY, Composed, Composer, given_keys
from sentiment_lab.config.declared import annotation, is_path
from sentiment_lab.config.hydra_settings import FOLDERS, MODE, SWEEPER_PARAMS
from sentiment_lab.config.overrides import Override, command_line, key_of
from sentiment_lab.config.resolved import REMOVED
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.job import HELD_BACK, Job
from sentiment_lab.experiment.names import slug, stems

Axes = dict[str, list[Override]]


class Planner:
    """Turns overrides into checked jobs. Its arguments are those of the command line's flags."""

    def __init__(self, config_dir: str | None, saved: str | None, name: str = PRIMARY) -> None:
        if saved and name != PRIMARY:
            raise UserError(
                "--config takes the place of a primary config. Leave out --config-name."
            )
        folder, file = (Path(path) if path else None for path in (config_dir, saved))
        self.composer = Composer(folder, name, file)
        flags = {"config-dir": config_dir, "config": saved, "config-name": name != PRIMARY and name}
        self.flags = [f"--{flag}={value}" for flag, value in flags.items() if value]

    def grid(self, words: Sequence[str], sweep: bool) -> list[Job]:
        """Every combination of the values; those that come out the same, once.

        The values are the words', and those of any sweep that the chosen files define.
        """
        sweep = sweep or f"{MODE}=MULTIRUN" in words
        typed = self.composer.parse(words, sweep)
        if several := [key for key in ("output_dir", *FOLDERS) if len(typed.get(key, ())) > 1]:
            raise UserError(f"A sweep has one folder. Give {several[0]} one value, without commas.")
        combinations, varied = [], _varied(typed)
        for chosen in itertools.product(*typed.values()):
            stored = {key: axis for key, axis in self._sweep_of(chosen).items() if key not in typed}
            combinations += [[*chosen, *more] for more in itertools.product(*stored.values())]
            varied += _varied(stored)
        distinct: dict[str, Composed] = {}
        for each in self.composer.checked(combinations, typed):
            distinct.setdefault(digest(each.config), each)
            sweep = sweep or len(distinct) > 1 or each.hydra.get(MODE) == "MULTIRUN"
        jobs = []
        for number, each in enumerate(distinct.values(), 1):
            briefs = [_brief(override, each) for override in _apart(each, varied)]
            name = f"{number:0{len(str(len(distinct)))}}_{slug(briefs, '_')}"
            jobs.append(self._job(name if sweep else ".", varied, each))
        return jobs

    def candidates(
        self,
        combinations: Iterable[Sequence[Override]],
        required: Collection[str] | None = None,
        varied: Collection[str] = (),
    ) -> list[Job]:
        """Nameless jobs for a search or a recipe to choose among: not scored on test, nor refitted.

        `required` is as for `Composer.checked`, and the keys of `varied` make the titles.
        """
        held_back = ({o.key: o for o in (*each, *HELD_BACK)}.values() for each in combinations)
        composed = self.composer.checked(map(list, held_back), required)
        if any(each.merged.sweep for each in composed):
            raise UserError(
                f"A search or a recipe chooses its own jobs. Remove {SWEEPER_PARAMS} from the "
                "experiment's file."
            )
        return [self._job("", varied, each) for each in composed]

    def _sweep_of(self, chosen: Sequence[Override]) -> Axes:
        """The sweep that the files define. Each key must apply to one of its own jobs."""
        if not (words := self.composer.merged(chosen).sweep):
            return {}
        # Without what the command replaces, such as the model that a key was meant for.
        groups = [each for each in chosen if each.key in self.composer.groups]
        own = [each for each in groups if each.key not in map(key_of, words)]
        axes = self.composer.parse([*map(str, own), *words], True)
        parts = [axis if key in self.composer.groups else axis[:1] for key, axis in axes.items()]
        jobs = list(map(self.composer.compose, itertools.product(*parts)))
        self.composer.refuse_unused(jobs, map(key_of, words), SWEEPER_PARAMS)
        return axes

    def _job(self, name: str, varied: Collection[str], composed: Composed) -> Job:
        overrides = list(map(str, composed.used))
        title = " ".join(map(str, _apart(composed, varied)))
        command = command_line([*self.flags, *overrides])
        given = sorted(given_keys(composed.used, composed.merged))
        return Job(
            name, title, overrides, command, composed.config, hydra=composed.hydra, given=given
        )


def _varied(axes: Axes) -> list[str]:
    return [key for key, values in axes.items() if len(values) > 1]


def _apart(composed: Composed, varied: Collection[str]) -> list[Override]:
    model = Override("model", composed.config["choices"]["model"])
    # Less what a job has only to go without a setting of the files.
    set_apart = (each for each in composed.used if each.value is not REMOVED)
    return [each for each in set_apart if each.key in varied] or [model]


def _brief(override: Override, composed: Composed) -> str:
    if override.key in ("experiment", "dataset", "model", "tokenizer", "embedding"):
        return str(override.value)
    if is_path(annotation(composed.config, override.key)):
        return stems(override.value)
    return f"{override.key.rpartition('.')[2]}-{override.value}"
