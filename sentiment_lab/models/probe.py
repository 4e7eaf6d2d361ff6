"""A linear head over a frozen encoder's vectors: logistic regression, solved to convergence.

Its weights are drawn not towards zero but towards the classes' descriptions. With no labels they
are those descriptions, and each label moves them further away.
"""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.models.transformer import Encoder
from sentiment_lab.settings import Count, Positive

Floats = NDArray[Any]

_PRIOR = 3.0  # the length of the descriptions' weights, for vectors of length one
_PENALTIES = (1.0, 0.3, 0.1, 0.03)  # the first is for rows that are too few to choose
_ROWS_TO_CHOOSE = 1_000


@dataclass(frozen=True)
class Probe(Encoder):
    """The settings of `model=probe`."""

    penalty: Positive | None = None  # None chooses it on a fifth of the training rows
    max_rows: Count | None = None  # learns from only so many rows, drawn at random


@dataclass(frozen=True)
class Head:
    """Logits are `vectors @ weights + bias`."""

    weights: Floats  # (dimensions, classes)
    bias: Floats


def directions(described: list[Floats]) -> Floats:
    """`(dimensions, classes)`: what sets the vectors of each class's sentences apart."""
    means = np.stack([vectors.mean(axis=0) for vectors in described], axis=1)
    means -= means.mean(axis=1, keepdims=True)
    return means / np.linalg.norm(means, axis=0).clip(1e-12)


def head_without_labels(texts: Floats, prior: Floats) -> Head:
    """The nearest description, seen from the middle of the texts that are to be labelled."""
    centre = texts.mean(axis=0)
    weights = prior / max(float(((texts - centre) @ prior).std()), 1e-6)
    return Head(weights, -centre @ weights)


class Link(Protocol):
    """What a head needs to know of its task."""

    def probabilities(self, logits: Floats) -> Floats: ...

    def log_partition(self, logits: Floats) -> Floats: ...


def solve_head(
    link: Link,
    vectors: Floats,
    wanted: Floats,
    row_weights: Floats,
    prior: Floats | None,
    penalty: float | None,
) -> tuple[Head, float]:
    """The head with the least penalised log loss against `wanted`, and the penalty it took."""
    centre = vectors.mean(axis=0)  # an encoder's vectors can all point nearly the same way
    centred = vectors - centre
    scale = max(float(centred.std()) * centred.shape[1] ** 0.5, 1e-6)
    centred /= scale
    start = np.zeros((centred.shape[1], wanted.shape[1]), np.float32)
    # Names can mislead, as "yes" does in a column of complaints. Then the labels disagree.
    if prior is not None and ((centred @ prior) * wanted).sum() > 0:
        start = _PRIOR * prior
    basis = _principal_axes(centred)
    problem = _Problem(link, centred @ basis, centred @ start, wanted, row_weights)
    penalty = penalty or problem.best_penalty()
    found = problem.solve(penalty)
    weights = (start + basis @ found[:-1]) / scale
    return Head(weights, found[-1] - centre @ weights), penalty


def _principal_axes(centred: Floats) -> Floats:
    """Along these the problem is well conditioned, and with few rows it is small too."""
    if len(centred) < centred.shape[1]:
        return np.linalg.svd(centred, full_matrices=False)[2].T
    return np.linalg.eigh(centred.T @ centred)[1]


@dataclass(frozen=True)
class _Problem:
    link: Link
    features: Floats  # uncorrelated
    offsets: Floats  # the logits that the descriptions give
    wanted: Floats
    row_weights: Floats

    def best_penalty(self) -> float:
        if len(self.wanted) < _ROWS_TO_CHOOSE:
            return _PENALTIES[0]
        held = np.random.default_rng(0).random(len(self.wanted)) < 0.2
        parts = self.features, self.offsets, self.wanted, self.row_weights
        fitted, judged = (
            _Problem(self.link, *(part[rows] for part in parts)) for rows in (~held, held)
        )
        losses = [judged.loss(fitted.solve(penalty))[0] for penalty in _PENALTIES]
        return _PENALTIES[int(np.argmin(losses))]

    def loss(self, values: Floats) -> tuple[float, Floats]:
        """And its gradient. The last row of `values` is the bias."""
        logits = self.features @ values[:-1].astype(np.float32) + values[-1] + self.offsets
        errors = (self.link.probabilities(logits) - self.wanted) * self.row_weights[:, None]
        slopes = np.vstack([self.features.T @ errors.astype(np.float32), errors.sum(axis=0)])
        losses = self.link.log_partition(logits) - (logits * self.wanted).sum(axis=1)
        return float(losses @ self.row_weights), slopes

    def solve(self, penalty: float) -> Floats:
        from scipy.optimize import minimize

        penalties = np.r_[np.full(self.features.shape[1], penalty), 0.01][:, None]
        squares = np.r_[np.einsum("ij,ij->j", self.features, self.features), len(self.wanted)]
        unit = (penalties + 0.1 * squares[:, None]) ** -0.5  # about one over the curvature's root

        def objective(flat: Floats) -> tuple[float, Floats]:
            values = flat.reshape(len(unit), -1) * unit
            loss, slopes = self.loss(values)
            return loss + (penalties * values**2).sum() / 2, (
                (slopes + penalties * values) * unit
            ).ravel()

        start = np.zeros(len(unit) * self.wanted.shape[1])
        found = minimize(objective, start, jac=True, method="L-BFGS-B", options={"gtol": 1e-3})
        return found.x.reshape(len(unit), -1) * unit
