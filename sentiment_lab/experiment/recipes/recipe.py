"""A recipe: an experiment of several runs, which ends by choosing one of them."""

import re
import shlex
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from sentiment_lab.config.checks import check_values
from sentiment_lab.config.overrides import parse
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.data import load_corpus
from sentiment_lab.experiment.job import Job, slug
from sentiment_lab.experiment.planner import Planner
from sentiment_lab.experiment.search.space import Search
from sentiment_lab.runs.record import ENSEMBLE
from sentiment_lab.settings import Positive

SEARCH = "search"  # the step that tunes the best model so far

_OWN_WORD = re.compile(r"\+{0,2}(experiment|budget_minutes|score_test|refit)=")
_UNBALANCED = 3


@dataclass
class Recipe:
    name: str
    steps: dict[str, str]  # by name: overrides, `ENSEMBLE` or `SEARCH`
    words: list[str]  # for every step that uses them
    budget_minutes: float | None
    score_test: bool  # for the run that is chosen
    seconds: float  # spent so far
    refit: bool = False  # for the run that is chosen
    taken: int = 1  # how many steps have been planned or passed over
    search: Search | None = None  # while that step lasts
    origin: str = field(default_factory=lambda: str(Path.cwd()))  # where relative paths start

    @classmethod
    def of(cls, stored: dict[str, Any] | None) -> "Recipe | None":
        if stored is None:
            return None
        return replace(cls(**stored), search=stored["search"] and Search(**stored["search"]))

    def folder_name(self, step: str) -> str:
        return f"{list(self.steps).index(step) + 1}_{slug(step)}"

    def job(self, position: int, planner: Planner) -> Job:
        name = list(self.steps)[position]
        (job,) = planner.steps([shlex.split(self.steps[name])], self.words, strict=False)
        return replace(job, name=self.folder_name(name), title=self.steps[name])


@dataclass(frozen=True)
class _File:
    """What the YAML file of a recipe may hold, and the settings that a command may add."""

    steps: dict[str, str]
    overrides: str = ""  # for every step
    if_unbalanced: str = ""  # likewise, if one class has three times the rows of another
    needs: dict[str, str] | None = None  # by step, a package without which it is left out
    budget_minutes: Positive | None = None
    score_test: bool = True
    refit: bool = False


def read_recipe(words: Sequence[str], planner: Planner) -> Recipe | None:
    """The recipe that the words name, if any, with its steps checked and its data read."""
    began, composer = time.monotonic(), planner.composer
    own = [word for word in words if _OWN_WORD.match(word)]
    typed = parse(own, True, composer.options)
    names = {str(each.value) for each in typed.get("experiment", [])}
    known = sorted(names & {*composer.options("experiment")})
    if not (name := next((n for n in known if "steps" in composer.read("experiment", n)), None)):
        return None
    given = parse(words, True, composer.options)
    if several := [key for key, values in given.items() if len(values) > 1]:
        raise UserError(f"experiment={name} makes one model. Give {several[0]} one value.")
    if chosen := sorted({"model", "search"} & given.keys()):
        raise UserError(f"experiment={name} chooses its own models. Leave out {chosen[0]}=.")
    stored = composer.read("experiment", name)
    settings = {key: values[0].value for key, values in typed.items() if key != "experiment"}
    check_values({f"{name}.yaml": stored | {"_target_": f"{__name__}._File"}}, [])
    check_values(settings, [_File])
    file = _File(**stored | settings)
    needs = file.needs or {}
    steps = {s: line for s, line in file.steps.items() if s not in needs or find_spec(needs[s])}
    # A user's own file takes the place of the corpus that the recipe names.
    shared = shlex.split(file.overrides)
    shared = [w for w in shared if not (w.startswith("dataset=") and "dataset.path" in given)]
    words = [word for word in words if word not in own]
    runs = [shlex.split(line) for line in steps.values() if line not in (ENSEMBLE, SEARCH)]
    if not runs or next(iter(steps.values())) in (ENSEMBLE, SEARCH):
        raise UserError(
            f"The first step of experiment={name} must train a model, as model=cnn does."
        )
    first, *_ = planner.steps(runs, [*shared, *words], strict=True)
    sizes = np.bincount(load_corpus(first.config["dataset"])[0].train.targets)
    if sizes.max() >= _UNBALANCED * sizes.min():
        shared += shlex.split(file.if_unbalanced)
    spent = time.monotonic() - began
    return Recipe(
        name, steps, [*shared, *words], file.budget_minutes, file.score_test, spent, file.refit
    )
