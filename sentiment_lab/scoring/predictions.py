"""A model's answers for labelled rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Predictions:
    """For each row its id, its true class, the class answered, and each class's probability.

    For multi-label data, `truth` and `predicted` are `(rows, labels)` flags.
    """

    ids: NDArray[np.int64]
    truth: NDArray[Any]
    predicted: NDArray[Any]
    probabilities: NDArray[Any]  # (rows, classes)
    # In a run that cross-validates, the fold that was held out from all that is behind an answer.
    folds: NDArray[np.int64] | None = None
    copies: NDArray[np.int64] | None = None  # as `Split.copies`; None if none are known
    ratings: tuple[float, ...] | None = None  # the value of each class, if they are ordered

    @property
    def examples(self) -> NDArray[np.int64]:
        """Equal for answers that are no independent evidence: those for one row, or its copies."""
        return self.ids if self.copies is None else self.copies

    @property
    def right(self) -> NDArray[np.bool_]:
        """For each row, whether its whole answer is right."""
        same = self.truth == self.predicted
        return same if same.ndim == 1 else same.all(axis=1)

    @property
    def confidence(self) -> NDArray[Any]:
        """For each row, the probability that its whole answer is right."""
        return confidence(self.probabilities, self.predicted)

    @property
    def flags(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """`(rows, labels)` twice: which labels each row has, and which it was given."""
        if self.truth.ndim > 1:
            return self.truth, self.predicted
        labels = np.arange(self.probabilities.shape[1])
        return self.truth[:, None] == labels, self.predicted[:, None] == labels

    def take(self, rows: NDArray[Any]) -> "Predictions":
        """Some of the rows, by their positions or a mask."""
        return replace(self, **{name: column[rows] for name, column in _columns(self).items()})

    def by_fold(self) -> list[NDArray[np.bool_]]:
        """A mask of each fold's rows. A plain split is one fold."""
        if self.folds is None:
            return [np.ones(len(self.ids), bool)]
        return [self.folds == fold for fold in np.unique(self.folds)]


def pooled(parts: Sequence[Predictions]) -> Predictions:
    """The parts' rows, end to end."""
    if len(parts) == 1:
        return parts[0]
    columns = list(map(_columns, parts))
    joined: dict[str, Any] = {
        name: np.concatenate([own[name] for own in columns])
        if all(name in own for own in columns)
        else None
        for name in columns[0]
    }
    return replace(parts[0], **joined)


def confidence(probabilities: NDArray[Any], answers: NDArray[Any]) -> NDArray[Any]:
    """The probability of each row's answer. Several labels count as independent of each other."""
    if answers.ndim == 1:
        return probabilities[np.arange(len(answers)), answers]
    return np.where(answers, probabilities, 1 - probabilities).prod(axis=1)


def _columns(answers: Predictions) -> dict[str, Any]:
    return {name: each for name, each in vars(answers).items() if isinstance(each, np.ndarray)}
