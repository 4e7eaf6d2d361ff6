"""The labels that an estimator is given, as targets, and its answers in the same form."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from sentiment_lab.data.readers.cells import as_text
from sentiment_lab.data.targets import Targets

_CONTAINERS = (list, tuple, set, frozenset, np.ndarray)


@dataclass(frozen=True)
class GivenLabels:
    """A `y` of scikit-learn: one class to a row, a matrix of 0 and 1, or lists of labels."""

    classes: NDArray[Any]  # sorted, or a matrix's columns
    targets: Targets  # in terms of `classes`
    restore: Callable[[Targets], Any]  # from such targets to the form of `y`


def read_labels(y: Any, fractions: bool = False) -> GivenLabels:
    """Classes such as 4.5 are taken for measurements and refused, unless `fractions` are meant."""
    shape: tuple[int, ...] = getattr(y, "shape", ())
    if len(shape) == 2 and shape[1] > 1:
        return _matrix(y)
    rows = list(y) if len(shape) == 1 or isinstance(y, list | tuple) else []
    if not any(isinstance(row, _CONTAINERS) for row in rows):
        return _classes(y, fractions)
    if others := sum(not isinstance(row, _CONTAINERS) for row in rows):
        raise ValueError(
            f"y has lists of labels, and {others:,} rows that are no list. Put a single label in "
            "a list, give [] where none applies, and drop the rows that nobody has labelled."
        )
    widths = {0 if isinstance(row, set | frozenset) else len(row) for row in rows}
    if widths == {1} and not shape:  # a column, as scikit-learn sees it
        return _classes(y, fractions)
    if len(widths) == 1 and min(widths) > 1 and set().union(*rows) <= {0, 1}:
        return _matrix(np.array(rows))
    return _lists(rows)


def as_sets(classes: NDArray[Any], targets: Targets) -> list[set[Any]]:
    """Each row's labels."""
    if targets.ndim == 1:
        return [{label} for label in classes[targets].tolist()]
    return _as_lists(classes, set, targets)


def _classes(y: Any, fractions: bool) -> GivenLabels:
    labels = column_or_1d(y, warn=True)
    _check_named(labels.tolist())
    if not fractions:
        check_classification_targets(labels)
    classes, targets = np.unique(labels, return_inverse=True)
    return GivenLabels(classes, targets, partial(np.take, classes))


def _matrix(y: Any) -> GivenLabels:
    values = y.toarray() if sparse.issparse(y) else np.asarray(y)
    if pd.isna(values).any() or not np.isin(values, (0, 1)).all():
        raise ValueError(
            "y has several columns, so each must be a label and hold only 0 and 1. "
            "Drop the rows that lack a value, or pass one list of labels for each text."
        )
    if isinstance(y, pd.DataFrame):
        restore = partial(_as_frame, y.iloc[:0].copy())
        return GivenLabels(np.asarray(y.columns), values.astype(bool), restore)
    form: Any = type(y) if sparse.issparse(y) else np.asarray
    restore = partial(form, dtype=values.dtype)
    return GivenLabels(np.arange(values.shape[1]), values.astype(bool), restore)


def _lists(rows: list[Any]) -> GivenLabels:
    _check_named([label for row in rows for label in row])
    targets = (binarizer := MultiLabelBinarizer()).fit_transform(rows).astype(bool)
    kind = list if isinstance(rows[0], np.ndarray) else type(rows[0])
    return GivenLabels(binarizer.classes_, targets, partial(_as_lists, binarizer.classes_, kind))


def _check_named(labels: list[Any]) -> None:
    if missing := sum(label is pd.NA or not as_text(label) for label in labels):
        raise ValueError(f"y lacks {missing:,} labels (blank or NaN). Drop those rows.")


def _as_frame(like: pd.DataFrame, flags: Targets) -> pd.DataFrame:
    return pd.DataFrame(flags, columns=like.columns).astype(like.dtypes)


def _as_lists(classes: NDArray[Any], kind: type, flags: Targets) -> list[Any]:
    names = classes.tolist()
    return [kind(compress(names, row)) for row in flags.tolist()]
