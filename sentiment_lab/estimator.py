"""Every model as a scikit-learn estimator."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from sentiment_lab.cache import in_memory
from sentiment_lab.config.compose import resolve
from sentiment_lab.config.resolved import Config, build_learner
from sentiment_lab.data.collector import LabelledRows
from sentiment_lab.data.corpus import Corpus, Split
from sentiment_lab.data.dataset import Splitting
from sentiment_lab.data.labels import order_classes
from sentiment_lab.data.readers.cells import as_text
from sentiment_lab.data.source import Contents
from sentiment_lab.errors import UserError
from sentiment_lab.inference.model import as_strings
from sentiment_lab.training.fit import fit_on_all, task_of
from sentiment_lab.training.learner import Context

# Of the settings that belong to a run or to its files, an estimator has only these.
_SPLITTING = ("val_share", "split_seed", "cross_validate")
_OF_THE_DATA = {f"dataset.{key}" for key in (*_SPLITTING, "positive_label")}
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
        classes_: The labels, sorted, as they were given.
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
        """Learn from texts and their labels: lists, arrays or Series of one length."""
        texts, labels = _texts(X), column_or_1d(y, warn=True)
        check_consistent_length(texts, labels)
        if missing := sum(not name for name in as_strings(labels)):
            raise ValueError(f"y lacks {missing:,} labels (blank or NaN). Drop those rows.")
        check_classification_targets(labels)
        classes, numbers = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"y has {len(classes)} class, and a classifier needs two or more.")
        config = self._config()
        corpus = _corpus(texts, list(map(as_text, classes.tolist())), numbers, config["dataset"])
        task = task_of(corpus, config["metric"], config["threshold"])
        context = Context(config["seed"], quiet=True)
        with in_memory():
            self.model_ = fit_on_all(build_learner(config), corpus, task, context)
        self.classes_ = classes
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Calibrated probabilities, with a column for each of `classes_`."""
        check_is_fitted(self)
        return self.model_.probabilities(_texts(X))[:, self._columns]

    def predict(self, X: Any) -> NDArray[Any]:
        """The labels that serve the `metric` best, which favours rare ones in lopsided data."""
        check_is_fitted(self)
        chosen = self.model_.task.decide(self.model_.probabilities(_texts(X)))
        return self.classes_[np.argsort(self._columns)[chosen]]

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
        return tags

    @property
    def _columns(self) -> list[int]:
        """For each of `classes_`, its position among the model's labels."""
        return [self.model_.labels.index(as_text(label)) for label in self.classes_.tolist()]

    def _config(self) -> Config:
        if not isinstance(self.overrides, Mapping | None):
            raise UserError('overrides takes a dict, such as {"optimizer.lr": 1e-3}.')
        overrides = {"model": self.model, **(self.overrides or {})}
        for key, value in overrides.items():
            if key.partition(".")[0] in _OF_A_RUN and key not in _OF_THE_DATA:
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


def _corpus(texts: list[str], names: list[str], numbers: NDArray[Any], dataset: Config) -> Corpus:
    classes = order_classes(names, as_text(dataset["positive_label"]))
    targets = np.array([classes.index(name) for name in names])[numbers]
    rows = Split(texts, targets, np.arange(len(texts)), "row {}".format)
    contents = Contents("texts", LabelledRows(rows, classes, {}), np.zeros(len(rows), np.int64))
    return Splitting(**{key: dataset[key] for key in _SPLITTING}).without_test(contents)
