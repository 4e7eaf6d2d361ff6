"""A resolved config, and the objects that it describes."""

import inspect
import pkgutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import yaml
from hydra.errors import InstantiationException
from hydra.utils import instantiate
from pydantic import BeforeValidator

from sentiment_lab.config.groups import BUILT_IN
from sentiment_lab.errors import UserError
from sentiment_lab.importing import quick_imports
from sentiment_lab.migrations import as_meant_in_format_1, current_path
from sentiment_lab.scoring.metrics import Metric
from sentiment_lab.settings import Natural, PathName, Seed, Share

Config = dict[str, Any]

WIRING = ("choices", "learner")  # the top-level keys that are no settings
TEACHING = ("teacher", "made_up_texts")  # these are settings only where there is a teacher
RESERVED = ("_target_", "_partial_", "_args_", "_recursive_", "_convert_")  # Hydra's, in a node
REMOVED: Any = ...  # the value that `~key` gives

CHANGED_SINCE_FORMAT_1 = (  # the settings whose defaults have
    "metric",
    "class_weights",
    "dataset.val_share",
    "dataset.test_share",
    "tokenizer.fold_case",
)
# Format 1 listed the keys that a learner used. It could leave out only these.
_OPTIONAL_IN_FORMAT_1 = ("embedding", "head", "vector_dropout", "ratio_ngrams")


def _as_list(tags: Any) -> Any:
    return tags if isinstance(tags, list) else [] if tags is None else [tags]


@dataclass(frozen=True)
class RunSettings:
    """The top-level keys that every run has, whatever its learner."""

    dataset: Any
    seed: Seed
    output_dir: PathName
    metric: Metric | None
    score_test: bool
    threshold: Share | None
    logger: Any = field(default_factory=dict)
    refit: bool = False
    teacher: PathName | None = None
    made_up_texts: Natural = 60_000
    tags: Annotated[list[str], BeforeValidator(_as_list)] = field(default_factory=list)
    notes: str | None = None


def read_config(path: Path) -> Config:
    """A run's `config.yaml`, of any release."""
    try:
        config = yaml.safe_load(path.read_text(encoding="utf-8"))
    except (yaml.YAMLError, ValueError):
        config = None
    if not isinstance(config, dict) or not {*WIRING} <= config.keys():
        raise UserError(
            f"'{path}' is not a run's config. Give --config the config.yaml of a run; "
            "a primary config of your own takes --config-path and --config-name."
        )
    return upgraded(config)


def upgraded(config: Config) -> Config:
    """The one step from an earlier release's config, stored or copied from conf/, to today's."""
    config = _with_current_paths(config)
    config.pop("learner_settings", None)
    learner = config.get("learner", {})
    uses = learner.pop("uses", None)
    if uses and learner["_target_"].endswith(".NeuralLearner") and "embedding" not in uses:
        learner["without"] = [key for key in _OPTIONAL_IN_FORMAT_1 if key not in uses]
    if "choices" in config and "refit" not in config:  # stored by format 1
        for key, value in as_meant_in_format_1(flatten(config)).items():
            assign(config, key, value)
    for each in fields(RunSettings):
        if each.default is not MISSING:
            config.setdefault(each.name, each.default)
        elif each.default_factory is not MISSING:
            config.setdefault(each.name, each.default_factory())
    return config


def flatten(config: Config) -> dict[str, Any]:
    """The settings that can change a result, by dotted key. A value may be a nested node.

    A group's `_target_` is among them unless it is that of the built-in option that was chosen.
    """
    flat: dict[str, Any] = {}
    for name, node in config.items():
        if name in (*WIRING, "tags", "notes") or (name in TEACHING and not config.get("teacher")):
            continue
        if not isinstance(node, dict):
            flat[name] = node
            continue
        if is_object(node) and not _is_usual(node["_target_"], name, config["choices"].get(name)):
            flat[f"{name}._target_"] = node["_target_"]
        flat |= {f"{name}.{key}": value for key, value in arguments_of(node).items()}
    return flat


def select(config: Config, key: str) -> Any:
    """The value at a dotted key, however deep, or None."""
    node: Any = config
    for name in key.split("."):
        parts = children(node) if isinstance(node, dict | list) else ()
        node = next((child for place, child in parts if str(place) == name), None)
    return node


def assign(config: Config, key: str, value: Any) -> None:
    """Set a dotted key, or with `REMOVED` delete it. A mapping's entry may have a dotted name."""
    node: Any = config
    while "." in key and key not in node:
        name, _, rest = key.partition(".")
        child = node[int(name)] if isinstance(node, list) else node.get(name)
        if not isinstance(child, dict | list):
            if not (node is config or is_object(node) or key.endswith("._target_")):
                break
            child = node[name] = {}
        node, key = child, rest
    # YAML reads the label 1 as a number.
    place: Any = (
        int(key) if isinstance(node, list) else next((k for k in node if str(k) == key), key)
    )
    if value is not REMOVED:
        node[place] = value
    else:
        del node[place]


def children(node: Any) -> Iterator[tuple[Any, Any]]:
    """The items of a mapping, or the places and the items of a list."""
    return iter(node.items()) if isinstance(node, dict) else enumerate(node)


def arguments_of(node: Config) -> Config:
    """What a node passes to its `_target_` by name."""
    return {key: value for key, value in node.items() if key not in RESERVED}


def is_object(node: Any) -> bool:
    """Whether the node names a class or a function to call."""
    return isinstance(node, dict) and "_target_" in node


def holds_objects(node: Any) -> bool:
    """Whether the node, or any within it, names a class or a function to call."""
    return isinstance(node, dict | list) and (
        is_object(node) or any(holds_objects(child) for _, child in children(node))
    )


def target_of(node: Any) -> Callable[..., Any] | None:
    """The class or function that the node names, imported."""
    return _locate(str(node["_target_"])) if is_object(node) else None


def learner_keys(learner: Config) -> list[str]:
    """The top-level keys that a learner's node uses: its class's arguments, less its `without`."""
    arguments = inspect.signature(_locate(learner["_target_"])).parameters
    return [key for key in arguments if key not in learner.get("without", ())]


def build(node: Any) -> Any:
    """The object that a node describes, with those within it. Its texts are never interpolated."""
    if isinstance(node, list):
        return list(map(build, node))
    if not is_object(node):
        return {key: build(each) for key, each in node.items()} if isinstance(node, dict) else node
    given = arguments_of(node)
    arguments = build(given) if node.get("_recursive_", True) else given
    call = {"_target_": node["_target_"], "_args_": node.get("_args_", []), "_partial_": True}
    try:
        # Hydra would look for ${...} in the arguments again, so they join afterwards.
        deferred = instantiate(call, _convert_="all")
    except InstantiationException as error:
        raise UserError(str(error)) from error
    deferred.keywords.update(arguments)
    return deferred if node.get("_partial_") else deferred()


def build_learner(config: Config) -> Any:
    """The config's learner, with its model and all its other parts."""
    keys = config.keys() & learner_keys(config["learner"])
    return build({"_target_": config["learner"]["_target_"], **{key: config[key] for key in keys}})


if TYPE_CHECKING:  # only YAML names the learners, so here mypy holds each to the protocol
    from sentiment_lab.training.learner import Learner
    from sentiment_lab.training.learners.kernel import KernelLearner
    from sentiment_lab.training.learners.neural import NeuralLearner
    from sentiment_lab.training.learners.ngrams import NgramLearner
    from sentiment_lab.training.learners.transformer import TransformerLearner

    _LEARNERS: list[type[Learner]] = [
        KernelLearner,
        NeuralLearner,
        NgramLearner,
        TransformerLearner,
    ]


@cache
def _is_usual(target: str, key: str, option: str | None) -> bool:
    own = BUILT_IN / key / f"{option}.yaml"
    if option and not own.exists():  # the option's name already tells it from the others
        return target.startswith("sentiment_lab.")
    files = [own, *own.parent.glob("_*.yaml")] if option else [BUILT_IN / "config.yaml"]
    return any(target in path.read_text(encoding="utf-8").split() for path in files)


@cache
def _locate(path: str) -> Callable[..., Any]:
    try:
        with quick_imports():
            with suppress(AttributeError):
                return pkgutil.resolve_name(path)
            # That takes a module that fails to import for a missing name. This says why it fails.
            return pkgutil.resolve_name(":".join(path.rsplit(".", 1)))
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(
            f"Cannot import '{path}' ({error}). Check its _target_; "
            "a module of your own belongs in the folder given to --config-dir."
        ) from error


def _with_current_paths(node: Any) -> Any:
    if isinstance(node, list):
        return list(map(_with_current_paths, node))
    if not isinstance(node, dict):
        return node
    return {
        key: current_path(str(value)) if key == "_target_" else _with_current_paths(value)
        for key, value in node.items()
    }
