"""Every model as a scikit-learn estimator."""

import operator
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from sentiment_lab.cache import in_memory
from sentiment_lab.config.compose import resolve
from sentiment_lab.config.resolved import Config, build_learner
from sentiment_lab.data.collector import LabelledRows
from sentiment_lab.data.corpus import Corpus, Split
from sentiment_lab.data.dataset import Splitting
from sentiment_lab.data.given_labels import GivenLabels, as_sets, read_labels
from sentiment_lab.data.labels import order_classes, positive_last
from sentiment_lab.data.names import is_rating_name
from sentiment_lab.data.ratings import MIN_STEPS, ratings_of
from sentiment_lab.data.readers.cells import as_text
from sentiment_lab.data.source import Contents
from sentiment_lab.data.targets import Targets
from sentiment_lab.errors import UserError
from sentiment_lab.inference.model import as_strings
from sentiment_lab.training.fit import fit_on_all, task_of
from sentiment_lab.training.learner import Context

# Of the settings that belong to a run or to its files, an estimator has only these.
_SPLITTING = ("val_share", "split_seed", "cross_validate")
_OF_THE_DATA = (*_SPLITTING, "positive_label", "classes", "ordered")
_OF_A_RUN = ("dataset", "output_dir", "score_test", "refit", "logger", "search", "tags", "notes")


class SentimentClassifier(ClassifierMixin, BaseEstimator):
    """A calibrated text classifier that works in `Pipeline`, `cross_val_score` and `GridSearchCV`.

    It learns from all the rows that it is given, and writes no file unless you call `save`.

    Args:
        model: An option of `model=`, such as "nbsvm", "cnn" or "transformer".
        overrides: Other settings by their keys on the command line, such as
            `{"optimizer.lr": 1e-3}`. A grid reaches one of them as "overrides__optimizer.lr".
        config_dir: A folder of your own configs and classes.

    Attributes:
        classes_: The labels as they were given, sorted, or the columns of a matrix.
        model_: The fitted `Model`, which also explains its answers.
    """

    def __init__(
        self,
        model: str = "cnn",
        overrides: Mapping[str, Any] | None = None,
        config_dir: str | PathLike[str] | None = None,
    ) -> None:
        self.model = model
        self.overrides = overrides
        self.config_dir = config_dir

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from texts and their labels: lists, arrays or Series of one length.

        For several labels to a text, `y` is a matrix or DataFrame of 0 and 1 with a column for
        each label, or it holds a list or set of labels for each text.
        """
        texts, config = _texts(X), self._config()
        dataset, column = _order_of(y) | _given(config["dataset"]), as_text(getattr(y, "name", ""))
        labels = read_labels(y, fractions=dataset.get("ordered") or is_rating_name(column))
        check_consistent_length(texts, labels.targets)
        if len(classes := labels.classes) < 2:
            raise ValueError(f"y has {len(classes)} class, and a classifier needs two or more.")
        if (labels.targets == labels.targets[0]).all():
            raise ValueError("Every row of y has the same labels, so there is nothing to learn.")
        corpus = _corpus(texts, labels, column, dataset)
        task = task_of(corpus, config["metric"], config["threshold"])
        context = Context(config["seed"], quiet=True)
        with in_memory():
            self.model_ = fit_on_all(build_learner(config), corpus, task, context)
        self.classes_, self._restore = classes, labels.restore
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Calibrated probabilities, with a column for each of `classes_`."""
        check_is_fitted(self)
        return self.model_.probabilities(_texts(X))[:, self._columns]

    def predict(self, X: Any) -> Any:
        """The labels that serve the `metric` best, which favours rare ones in lopsided data.

        They come in the form that `fit` was given.
        """
        check_is_fitted(self)
        found = self._restore(self._decide(X))
        if isinstance(found, pd.DataFrame) and isinstance(X, pd.Series | pd.DataFrame):
            found.index = X.index
        return found

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the texts whose label is right or, with several to a text, all labels."""
        check_is_fitted(self)
        found, wanted = self._decide(X), read_labels(y, fractions=True)
        check_consistent_length(found, wanted.targets)
        sets = as_sets(self.classes_, found), as_sets(wanted.classes, wanted.targets)
        right = list(map(operator.eq, *sets))
        return float(np.average(right, weights=sample_weight))

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write a model's folder, for `load`, `predict`, `export` and `serve`."""
        check_is_fitted(self)
        path = Path(folder).expanduser()
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise UserError(f"'{path}' is in the way. Name a new or empty folder.")
        self.model_.save(path)
        return path

    def set_params(self, **params: Any) -> Self:
        """As scikit-learn's, and "overrides__KEY" sets one override."""
        nested = {key: params.pop(key) for key in list(params) if key.startswith("overrides__")}
        super().set_params(**params)
        if nested:
            more = {key.removeprefix("overrides__"): value for key, value in nested.items()}
            self.overrides = {**(self.overrides or {}), **more}
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string = False, True
        tags.classifier_tags.multi_label = True
        return tags

    def _decide(self, X: Any) -> Targets:
        """The model's answers, in terms of `classes_`."""
        chosen = self.model_.task.decide(self.model_.probabilities(_texts(X)))
        return _reordered(chosen, np.argsort(self._columns))

    @property
    def _columns(self) -> list[int]:
        """For each of `classes_`, its position among the model's labels."""
        return [self.model_.labels.index(as_text(label)) for label in self.classes_.tolist()]

    def _config(self) -> Config:
        if not isinstance(self.overrides, Mapping | None):
            raise UserError('overrides takes a dict, such as {"optimizer.lr": 1e-3}.')
        overrides = {"model": self.model, **(self.overrides or {})}
        for key, value in overrides.items():
            if key.partition(".")[0] in _OF_A_RUN and key.partition(".")[2] not in _OF_THE_DATA:
                raise UserError(
                    f"'{key}' is a setting of a run, and has no effect on an estimator. "
                    "Leave it out, or use sentiment_lab.train."
                )
            if isinstance(value, np.generic | np.ndarray):  # as a grid or a random search gives
                overrides[key] = value.tolist()
        return resolve(overrides, Path(self.config_dir) if self.config_dir else None)


def _texts(X: Any) -> list[str]:
    """A sequence of texts, or a table whose one column holds them."""
    if isinstance(X, str | bytes):
        raise ValueError("X is one string. Pass a list of texts.")
    if len(shape := getattr(X, "shape", ())) > 1:
        if shape[1:] != (1,) or hasattr(X, "toarray"):
            raise ValueError(f"X has the shape {shape}. Pass one column of raw texts.")
        X = np.asarray(X, object)[:, 0]
    return as_strings(X)


def _given(dataset: Config) -> Config:
    return {key: dataset[key] for key in _OF_THE_DATA if dataset[key] is not None}


def _order_of(y: Any) -> Config:
    """The settings that an ordered pandas Categorical stands for."""
    kind = getattr(y, "dtype", None)
    if not getattr(kind, "ordered", False):
        return {}
    classes = [name for name in kind.categories if (y == name).any()]  # type: ignore[union-attr]
    return {"classes": classes, "ordered": len(classes) >= MIN_STEPS}


def _corpus(texts: list[str], labels: GivenLabels, column: str, dataset: Config) -> Corpus:
    names, given = list(map(as_text, labels.classes.tolist())), dataset.get("classes", ())
    described = {as_text(name): given[name] if isinstance(given, dict) else None for name in given}
    if len(set(names)) < len(names) or (described and not described.keys() >= set(names)):
        raise ValueError(
            f"y has the labels {', '.join(names)}. "
            "They must differ, and dataset.classes, if it is set, must list them all."
        )
    positive = as_text(dataset.get("positive_label"))
    listed = [name for name in described if name in names]  # a fold may lack some
    classes = positive_last(listed, positive) if listed else order_classes(names, positive)
    targets = _reordered(labels.targets, [classes.index(name) for name in names])
    rows = Split(texts, targets, np.arange(len(texts)), "row {}".format)
    labelled = LabelledRows(rows, classes, {}, listed=described)
    ratings = ratings_of(labelled, column, dataset.get("ordered"))
    contents = Contents("texts", labelled, np.zeros(len(rows), np.int64), ratings=ratings)
    splitting = Splitting(**{key: dataset[key] for key in _SPLITTING if key in dataset})
    return splitting.without_test(contents)


def _reordered(targets: Targets, places: Any) -> Targets:
    """The same targets once each label has moved to its new place."""
    return np.array(places)[targets] if targets.ndim == 1 else targets[:, np.argsort(places)]
