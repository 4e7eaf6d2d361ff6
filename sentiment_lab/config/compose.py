"""From overrides to checked configs: every setting takes effect in some job, or is refused."""

import copy
import itertools
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from sentiment_lab.config.checks import check_values
from sentiment_lab.config.declared import annotation, is_free_text, is_path, keys_of, settings_of
from sentiment_lab.config.groups import BUILT_IN, find_groups
from sentiment_lab.config.hydra_settings import (
    FOLDERS,
    SWEEPER_PARAMS,
    check_hydra_setting,
    is_hydra_key,
)
from sentiment_lab.config.internals import Loader
from sentiment_lab.config.interpolation import Interpolator
from sentiment_lab.config.merging import Groups, Merged, Merger, package_advice
from sentiment_lab.config.overrides import Override, key_of, parse
from sentiment_lab.config.resolved import (
    REMOVED,
    WIRING,
    Config,
    RunSettings,
    assign,
    build,
    build_learner,
    is_object,
    learner_keys,
    read_config,
    select,
    target_of,
)
from sentiment_lab.config.teaching import (
    can_be_taught,
    data_defaults,
    find_teacher,
    student_defaults,
)
from sentiment_lab.errors import UserError, suggest
from sentiment_lab.registry import make_importable
from sentiment_lab.terminal import say

PRIMARY = "config"

_OF_RECIPES = ("budget_minutes", "max_megabytes", "min_texts_per_second")  # in no job's config
# What stock applications call things that go by other names here.
_HABITS = {
    **dict.fromkeys(_OF_RECIPES, "It is for a recipe. Add experiment=auto, and leave out model=."),
    "ckpt_path": "To go on from a checkpoint, use the command: resume FOLDER",
    "trainer.gpus": "Write trainer.accelerator=gpu trainer.devices=N.",
    "teacher": "Only a network can learn from a teacher. Choose one, such as model=cnn.",
    "made_up_texts": "They are for a teacher to answer. Add teacher=RUN.",
}
_DEFAULT_CORPUS = "rotten_tomatoes"
_PATH = "dataset.path"
_UNLABELLED = "dataset.unlabelled_path"


@dataclass(frozen=True)
class Composed:
    """One job's config, and how it came about."""

    config: Config
    written: Config  # before ${...} was resolved
    used: list[Override]  # the overrides that apply to this job
    hydra: dict[str, Any]  # Hydra's own settings, by dotted key
    merged: Merged


class Composer:
    """Composes configs from the built-in files and those under `config_dir`.

    `name` is the primary config, unless `saved`, a run's config.yaml, takes the place of all files.
    With `only`, a config keeps just those top-level keys.
    """

    def __init__(
        self,
        config_dir: Path | None = None,
        name: str = PRIMARY,
        saved: Path | None = None,
        only: Sequence[str] = (),
    ) -> None:
        if config_dir:
            if not config_dir.is_dir():
                raise UserError(f"There is no folder '{config_dir}'. Check --config-dir.")
            make_importable(config_dir)
        self.loader, self.groups, self.only = Loader(config_dir), find_groups(config_dir), only
        self._saved = _from_saved(saved) if saved else None
        self._merger = Merger(self.loader, name, only)
        self._interpolator, self._note = Interpolator(), cache(say)
        self._find_teacher = cache(find_teacher)

    def options(self, group: str) -> list[str]:
        """The options of a config group; none for any other key."""
        return self.groups.get(group, [])

    def parse(self, words: Sequence[str], sweep: bool) -> dict[str, list[Override]]:
        """Each key's values. What is typed for a path is taken as it stands."""
        groups = parse([w for w in words if key_of(w) in self.groups], sweep, self.options)

        def as_typed(key: str) -> bool:
            if key in self.groups or is_hydra_key(key) or is_free_text(key):
                return key in FOLDERS or is_free_text(key)
            configs = (self.merged(each).config for each in itertools.product(*groups.values()))
            return any(is_path(annotation(config, key)) for config in configs)

        axes = parse(words, sweep, self.options, as_typed)
        for key in filter(is_free_text, axes):  # its commas start no sweep
            axes |= parse([word for word in words if key_of(word) == key], False, list, as_typed)
        return axes

    def merged(self, overrides: Sequence[Override]) -> Merged:
        """What the files say, given the groups' options among the overrides."""
        groups = {each.key: each.value for each in overrides if each.key in self.groups}
        if self._saved and groups:
            raise UserError(
                f"A saved config has already chosen its {next(iter(groups))}. "
                "Override single keys, or leave out --config."
            )
        if self._saved:
            return self._saved
        paths = (each.value for each in overrides if each.key == _PATH)
        if "dataset" not in groups and any(path not in (None, "", REMOVED) for path in paths):
            groups["dataset"] = "file"
        kept = {group: value for group, value in groups.items() if value is not REMOVED}
        merged = self._merger.merged(self._options_of(kept))
        if "dataset" not in groups and self._names_a_file(merged):
            return self.merged([*overrides, Override("dataset", "file")])
        if groups.keys() - kept.keys() <= merged.unused.keys():  # nothing to remove but a fault
            return merged
        return self._merger.merged(self._options_of(groups))

    def _names_a_file(self, merged: Merged) -> bool:
        """Whether a YAML file gives a path to what is still the default corpus."""
        chosen, dataset = merged.config["choices"].get("dataset"), merged.config.get("dataset", {})
        return chosen == _DEFAULT_CORPUS and bool(dataset.get("path"))

    def compose(self, overrides: Sequence[Override]) -> Composed:
        """One job's config, with those of the overrides that apply to it. It is not checked."""
        overrides = self._with_teacher(overrides)
        merged = self.merged(overrides)
        config, hydra = copy.deepcopy(merged.config), dict(merged.hydra)
        if any(each.key in FOLDERS for each in overrides):
            hydra = {key: value for key, value in hydra.items() if key not in FOLDERS}
        applied = set()
        # A class comes first, since it says which other keys there are.
        for each in sorted(overrides, key=lambda each: not each.key.endswith("._target_")):
            if is_hydra_key(each.key):
                check_hydra_setting(each.key, each.value)
                hydra[each.key] = each.value
            elif each.value is REMOVED and each.key in merged.unused:
                applied.add(each.key)
            elif each.key in self.groups:
                if each.key in config["choices"] or each.value in (None, REMOVED):
                    applied.add(each.key)
            elif _override(config, each):
                applied.add(each.key)
        if config.get("teacher") and not can_be_taught(config):
            self._note(f"model={config['choices']['model']} is no network, and has no teacher.")
            config["teacher"] = None
            applied.discard("teacher")
        if not config.get("teacher") and "made_up_texts" in applied:
            config["made_up_texts"] = merged.config["made_up_texts"]
            applied.discard("made_up_texts")
        used = [each for each in overrides if each.key in applied]
        resolved, hydra = self._interpolator.resolved(config, hydra, list(map(str, used)))
        resolved = {key: node for key, node in resolved.items() if key not in merged.variables}
        return Composed(resolved, config, used, hydra, merged)

    def _with_teacher(self, overrides: Sequence[Override]) -> Sequence[Override]:
        """The overrides, after the defaults that a teacher brings for what the user has not set."""
        merged, typed = self.merged(overrides), {each.key: each.value for each in overrides}
        named = typed.get("teacher", merged.config.get("teacher"))
        if named in (None, "", REMOVED) or self.only:
            return overrides
        run, defaults = self._find_teacher(str(named)), {}
        given = given_keys(overrides, merged)
        if not self._saved:
            chosen = merged.config["choices"]["dataset"] if {"dataset", _PATH} & given else None
            defaults = data_defaults(run, chosen, self._usual_dataset)
        if not self._saved and can_be_taught(merged.config):
            defaults |= student_defaults(run, merged.config, given)
        implied = {key: value for key, value in defaults.items() if key not in given}
        return list(itertools.starmap(Override, (implied | typed | {"teacher": str(run)}).items()))

    def _usual_dataset(self, option: str) -> Config:
        return self.merged([Override("dataset", option)]).config["dataset"]

    def checked(
        self, combinations: Iterable[Sequence[Override]], required: Collection[str] | None = None
    ) -> list[Composed]:
        """The jobs' configs, each of which has built its objects once.

        Each key of `required`, and each setting of the files, must apply to one of the jobs.
        None asks for neither, where the jobs are only some of a command's.
        """
        jobs = list(map(self.compose, combinations))
        if required is not None:
            self.refuse_unused(jobs, required)
        for job in jobs:
            check_config(job.config)
            build(job.config["dataset"])
            build(job.config["logger"])
        reads = [_reads_unlabelled(job.config) for job in jobs]
        named = any(job.config["dataset"].get("unlabelled_path") for job in jobs)
        if required is not None and named and not any(reads):
            raise UserError(
                f"Nothing reads {_UNLABELLED} with {_models(jobs)}. Choose a part that learns from "
                f"unlabelled texts, such as embedding=word2vec, or set {_UNLABELLED}=null."
            )
        return list(map(_standing_alone, jobs, reads))

    def refuse_unused(
        self, jobs: Sequence[Composed], required: Iterable[str], source: str = ""
    ) -> None:
        """Refuse those keys, and the files' settings, that apply to none of the jobs.

        `source` says where the keys were written, unless that is the command line.
        """
        used = {each.key for job in jobs for each in job.used}
        applied = {each for job in jobs for each in job.merged.applied}
        faults = {key: source for key in required if key not in used and not is_hydra_key(key)}
        for job in jobs:
            unused = (each for each in job.merged.unused.items() if each not in applied)
            faults |= {key: file for key, file in unused if Override(key, REMOVED) not in job.used}
        if faults:
            known = set(self.groups).union(*(keys_of(job.config) for job in jobs))
            what = "the data set or the tokenizer" if self.only else _models(jobs)
            raise UserError("\n".join(_unused(*fault, what, known) for fault in faults.items()))
        for job in jobs:
            if keys := [key for key in job.merged.displaced if key not in used]:
                file = job.merged.displaced[keys[0]]
                self._note(f"{_models([job])} goes without these from {file}: {', '.join(keys)}")

    def _options_of(self, groups: dict[str, Any]) -> Groups:
        chosen: dict[str, Any] = {}
        for group, value in groups.items():
            if group == "dataset" and Path(str(value)).suffix:
                raise UserError(f"dataset takes a built-in name. Write dataset.path={value}.")
            if value in (None, REMOVED, "", []):
                chosen[group] = None
                continue
            names = tuple(map(str, value if isinstance(value, list) else [value]))
            for name in names:
                if name not in self.groups[group]:
                    nearest = suggest(name, self.groups[group])
                    raise UserError(f"There is no {group} '{name}'. {nearest}")
            chosen[group] = names if len(names) > 1 else names[0]
        self._refuse_removal([group for group, option in chosen.items() if option is None])
        return tuple(chosen.items())

    def _refuse_removal(self, groups: Sequence[str]) -> None:
        """A group whose default is an object, such as the optimizer, is there for a reason."""
        for group in groups:
            if group != "logger" and is_object(self._merger.merged(()).config.get(group)):
                options = ", ".join(self.groups[group])
                raise UserError(f"A run cannot do without its {group}. Choose from: {options}.")


def given_keys(overrides: Iterable[Override], merged: Merged) -> set[str]:
    """The keys that a command, a preset or a file of the user's sets."""
    written = (key for key, file in merged.applied if _is_chosen(file))
    return {*(each.key for each in overrides), *written}


def check_config(config: Config) -> None:
    """Check a whole job's values against the classes that take them."""
    check_values(config, [RunSettings, target_of(config["learner"])])


def resolve(overrides: Mapping[str, Any], config_dir: Path | None = None) -> Config:
    """The checked config of one job, from Python values by dotted key. No data is needed."""
    files = (
        sorted(config_dir.glob("*.yaml")) + sorted(config_dir.glob("*/*.yaml"))
        if config_dir
        else []
    )
    composer = _composer(config_dir, tuple((path.resolve(), path.read_bytes()) for path in files))
    job = composer.compose([Override(key, _plain(value)) for key, value in overrides.items()])
    composer.refuse_unused([job], overrides)
    if job.config["teacher"]:  # only a run can tell whether its teacher has seen the held-out rows
        raise UserError("A teacher needs a run. Call sentiment_lab.train, with data=FRAME.")
    check_config(job.config)
    return job.config


@lru_cache(4)
def _composer(config_dir: Path | None, contents: tuple[Any, ...]) -> Composer:
    """One for as long as the folder's files have those contents."""
    return Composer(config_dir)


def _plain(value: Any) -> Any:
    """Tuples, paths and NumPy's values as YAML would have them."""
    if isinstance(value, Mapping):
        return {_plain(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _from_saved(path: Path) -> Merged:
    config = read_config(path)
    known = {*WIRING, *settings_of(RunSettings), *learner_keys(config["learner"])}
    unused = {key: str(path) for key in config if key not in known}
    return Merged({key: node for key, node in config.items() if key in known}, unused=unused)


def _override(config: Config, override: Override) -> bool:
    """Apply it, unless the config has no such setting."""
    key, value = override.key, override.value
    # Another _target_ may not take a key that the file gave to its own.
    is_left_over = value is REMOVED and "." in key and select(config, key) is not None
    if annotation(config, key) is None and not is_left_over:
        return False
    try:  # a top-level key has no class's default to fall back on
        assign(config, key, None if value is REMOVED and "." not in key else copy.deepcopy(value))
    except KeyError:
        raise UserError(f"'~{key}' removes nothing: it is not set. Leave it out.") from None
    return True


def _is_chosen(file: str) -> bool:
    """Whether a file's settings are a preset's or the user's own, and not mere defaults."""
    return file.startswith("experiment/") or not (BUILT_IN / file).exists()


def _reads_unlabelled(config: Config) -> bool:
    learner = build_learner(config)
    parts = (learner, *vars(learner).values())
    return bool(config["teacher"]) or any(
        getattr(part, "reads_unlabelled", False) for part in parts
    )


def _standing_alone(job: Composed, reads_unlabelled: bool) -> Composed:
    """With overrides that repeat it without the other jobs, which use what it does not."""
    used = {each.key: each for each in job.used}
    used |= {key: Override(key, REMOVED) for key in job.merged.unused}
    if job.config["dataset"].get("unlabelled_path") and not reads_unlabelled:
        assign(job.config, _UNLABELLED, None)
        used[_UNLABELLED] = Override(_UNLABELLED, None)
    return replace(job, used=list(used.values()))


def _models(jobs: Iterable[Composed]) -> str:
    return "model=" + ", ".join(dict.fromkeys(job.config["choices"]["model"] for job in jobs))


def _unused(key: str, file: str, what: str, known: set[str]) -> str:
    advice = (
        package_advice(key, file)
        or _HABITS.get(key)
        or suggest(key, {*known, *_OF_RECIPES} - {key}, dotted=True)
        or "--cfg lists the settings."
    )
    if not file:
        return f"'{key}' is not a setting of {what}. {advice}"
    waivable = file != SWEEPER_PARAMS and not package_advice(key, file)
    waiver = f" To go without it, add '~{key}'." if waivable else ""
    return f"{file}: '{key}' is not a setting of {what}. {advice}{waiver}"
