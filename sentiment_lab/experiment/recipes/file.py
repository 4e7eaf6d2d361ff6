"""Reading a recipe from its file in `experiment/` and from the command's words."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec

from sentiment_lab.config.checks import check_arguments
from sentiment_lab.config.overrides import Override, key_of, parse, split_words
from sentiment_lab.config.resolved import Config
from sentiment_lab.data.targets import label_counts
from sentiment_lab.errors import UserError, suggest
from sentiment_lab.experiment.data import load_corpus
from sentiment_lab.experiment.planner import Planner
from sentiment_lab.experiment.recipes.bounds import Bounds
from sentiment_lab.experiment.recipes.estimates import Estimate
from sentiment_lab.experiment.recipes.steps import SEARCH, Recipe, teacher_of
from sentiment_lab.runs.record import ENSEMBLE
from sentiment_lab.settings import Positive
from sentiment_lab.tasks.classification import is_lopsided

_OWN_KEYS = "(experiment|budget_minutes|score_test|refit|max_megabytes|min_texts_per_second)"
_OWN_WORD = re.compile(rf"\+{{0,2}}{_OWN_KEYS}=")


@dataclass(frozen=True)
class RecipeFile:
    """What the YAML file of a recipe may hold, and the settings that a command may add."""

    steps: dict[str, str]
    overrides: str = ""  # for every step
    if_unbalanced: str = ""  # likewise, if one class has three times the rows of another
    needs: dict[str, str] | None = None  # by step, a package without which it is left out
    without: dict[str, str] | None = None  # by package, what to say if it is missing
    estimates: dict[str, Estimate] | None = None  # by step; the others run in their order
    budget_minutes: Positive | None = None
    max_megabytes: Positive | None = None
    min_texts_per_second: Positive | None = None
    score_test: bool = True
    refit: bool = False


def read_recipe(words: Sequence[str], planner: Planner) -> Recipe | None:
    """The recipe that the words name, if any, with its steps checked and its data read."""
    began, composer = time.monotonic(), planner.composer
    own = [word for word in words if _OWN_WORD.match(word)]
    typed = parse(own, True, composer.options)
    names = {str(each.value) for each in typed.get("experiment", [])}
    known = sorted(names & {*composer.options("experiment")})
    contents = {name: composer.loader.file(f"experiment/{name}").content for name in known}
    if not (name := next((name for name in known if "steps" in contents[name]), None)):
        return None
    words = [word for word in words if word not in own]
    if chosen := sorted({"model", "search"} & {*map(key_of, words)}):
        raise UserError(f"experiment={name} chooses its own models. Leave out {chosen[0]}=.")
    given = typed | composer.parse(words, True)
    if several := [key for key, values in given.items() if len(values) > 1]:
        raise UserError(f"experiment={name} makes one model. Give {several[0]} one value.")
    file = _checked(name, contents[name], [values[0] for values in typed.values()])
    steps, estimates = _possible_steps(file), file.estimates or {}
    bounds = Bounds(file.max_megabytes, file.min_texts_per_second)
    if bounds and ENSEMBLE not in steps.values():
        raise UserError(f"Bounds need a recipe with an ensemble step, which {name}.yaml lacks.")
    # A user's own file takes the place of the corpus that the recipe names.
    shared = split_words(file.overrides)
    shared = [w for w in shared if not (w.startswith("dataset=") and "dataset.path" in given)]
    runs = {
        step: split_words(line)
        for step, line in steps.items()
        if line not in (ENSEMBLE, SEARCH) and not teacher_of(line, steps)  # none exists yet
    }
    if not runs or next(iter(steps.values())) in (ENSEMBLE, SEARCH):
        raise UserError(
            f"The first step of experiment={name} must train a model, as model=cnn does."
        )
    lopsided = [*shared, *split_words(file.if_unbalanced)]
    axes = [composer.parse([*step, *lopsided, *words], False) for step in runs.values()]
    combinations = [[values[0] for values in each.values()] for each in axes]
    configs = [job.config for job in planner.candidates(combinations, sorted(set().union(*axes)))]
    for position, step in enumerate(runs):
        if step in estimates and configs[position] in configs[:position]:  # by the user's overrides
            del steps[step]
    corpus = load_corpus(configs[0]["dataset"])[0]
    if is_lopsided(label_counts(corpus.train.targets, len(corpus.labels))):
        shared = lopsided
    spent = time.monotonic() - began
    notices = [line for package, line in (file.without or {}).items() if not find_spec(package)]
    return Recipe(
        name,
        steps,
        [*shared, *words],
        file.budget_minutes,
        file.score_test,
        spent,
        file.refit,
        taken=[next(iter(steps))],
        estimates={step: estimates[step] for step in steps if step in estimates},
        bounds=bounds,
        notices=notices,
    )


def _possible_steps(file: RecipeFile) -> dict[str, str]:
    """Without those whose package is missing, and those that are like them."""
    needs, estimates, steps = file.needs or {}, file.estimates or {}, dict[str, str]()
    for step, line in file.steps.items():
        installed = step not in needs or find_spec(needs[step])
        if installed and (step not in estimates or estimates[step]["like"] in steps):
            steps[step] = line
    return steps


def _checked(name: str, stored: Config, typed: Sequence[Override]) -> RecipeFile:
    check_arguments(RecipeFile, stored, f"{name}.yaml: ")
    settings = stored | {each.key: each.value for each in typed if each.key != "experiment"}
    check_arguments(RecipeFile, settings)
    file = RecipeFile(**settings)
    if strays := sorted({*(file.needs or {}), *(file.estimates or {})} - file.steps.keys()):
        raise UserError(f"{name}.yaml has no step '{strays[0]}'. {suggest(strays[0], file.steps)}")
    for step, estimate in (file.estimates or {}).items():
        if estimate["like"] not in list(file.steps)[: list(file.steps).index(step)]:
            raise UserError(f"In {name}.yaml, '{step}' must be like a step that stands before it.")
    return file
