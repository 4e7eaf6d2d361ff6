"""Choosing an ensemble's members and weights on validation. Nothing here imports torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from sentiment_lab.errors import UserError
from sentiment_lab.inference.ensemble import Ensemble
from sentiment_lab.inference.model import MODEL_FOLDER, Model
from sentiment_lab.runs.predictions import read_predictions
from sentiment_lab.runs.record import Record
from sentiment_lab.tasks.calibration import softmax
from sentiment_lab.terminal import say
from sentiment_lab.training.learner import Context, TrainingData

Floats = NDArray[np.float64]

_FOLDS = 10
_PULL = 4.0  # worth some twenty rows, so that it decides only where validation cannot
_LEAST_SHARE = 0.05  # a member with less is not worth its time
# How far a rare class's rows are weighed up: 1 makes the classes equal, and F1 is best halfway.
_EVENING = {"macro_recall": 1.0, "macro_f1": 0.5, "f1": 0.5}


@dataclass(frozen=True)
class Candidates:
    name: str  # tells this ensemble from others on a leaderboard
    runs: list[str]


@dataclass(frozen=True)
class EnsembleLearner:
    model: Candidates

    depends_on_seed: ClassVar[bool] = False

    def fit(self, data: TrainingData, context: Context) -> Ensemble:
        runs, truth = list(map(Path, self.model.runs)), data.val.targets
        with context.stage("fit"):
            votes = np.stack([_votes(run, data) for run in runs], axis=2)
            class_weights = data.class_weights("balanced") ** _EVENING.get(context.metric, 0.0)
            weights, bias = choose(votes, truth, class_weights)
            context.held_out_logits = held_out_logits(votes, truth, class_weights)
            chosen = [at for at in np.argsort(-weights).tolist() if weights[at]]
            members = [Model.load(runs[at] / MODEL_FOLDER, context.code) for at in chosen]
        shares = {str(runs[at]): float(weights[at] / weights.sum()) for at in chosen}
        context.notes["members"] = shares
        context.seconds["fit"] += sum(Record.read(runs[at]).seconds["fit"] for at in chosen)
        say(f"The ensemble has {len(chosen)} of {len(runs)} runs:")
        say("\n".join(f"  {share:4.0%}  {Path(run).name}" for run, share in shares.items()))
        return Ensemble(members, weights[chosen].tolist(), bias.tolist())


def choose(votes: Floats, truth: NDArray[np.int64], class_weights: Floats) -> tuple[Floats, Floats]:
    """Weights for `votes` (rows, classes, candidates), zero for those left out; and a bias."""
    kept = np.arange(votes.shape[2])
    while True:
        found, bias = _least_loss(votes[..., kept], truth, class_weights[truth])
        if found.min() >= _LEAST_SHARE * found.sum():
            return np.bincount(kept, found, votes.shape[2]).astype(np.float64), bias
        # Near twins split one weight between them, so the weakest go a few at a time.
        kept = kept[np.argsort(found)[len(kept) // 5 or 1 :]]


def held_out_logits(votes: Floats, truth: NDArray[np.int64], class_weights: Floats) -> Floats:
    """Each row's logits under a choice that was made on the other folds, without its label."""
    folds = np.argsort(np.argsort(truth, kind="stable")) % _FOLDS  # stratified
    logits = np.empty(votes.shape[:2])
    for own in (folds == fold for fold in np.unique(folds)):
        weights, bias = choose(votes[~own], truth[~own], class_weights)
        logits[own] = votes[own] @ weights + bias
    return logits


def _least_loss(votes: Floats, truth: NDArray[np.int64], rows: Floats) -> tuple[Floats, Floats]:
    """Logistic regression with positive weights, drawn gently towards the plain average."""
    _, classes, members = votes.shape
    wanted, plain = np.eye(classes)[truth], np.r_[np.full(members, 1 / members), np.zeros(classes)]

    def loss(values: Floats) -> tuple[float, Floats]:
        probabilities = softmax(votes @ values[:members] + values[members:])
        errors, drift = (probabilities - wanted) * rows[:, None], values - plain
        slopes = np.r_[np.tensordot(errors, votes), errors.sum(axis=0)]
        losses = -np.log((probabilities * wanted).sum(axis=1).clip(1e-300))
        return losses @ rows + _PULL * drift @ drift / 2, slopes + _PULL * drift

    bounds: list[Any] = [(1e-6, None)] * members + [(None, None)] * classes
    best = minimize(loss, plain, jac=True, bounds=bounds, method="L-BFGS-B").x
    return best[:members], best[members:]


def _votes(run: Path, data: TrainingData) -> Floats:
    """A run's calibrated logits on validation, but for a constant in each row."""
    record = Record.read(run)
    if (tuple(record.labels), record.fingerprints["val"]) != (data.labels, data.val.fingerprint):
        raise UserError(
            f"The data of '{run}' has changed since it was trained. Put it back, or repeat the run."
        )
    probabilities = read_predictions(run, data.labels)["val"].probabilities
    return np.log(probabilities.astype(np.float64).clip(1e-38))
