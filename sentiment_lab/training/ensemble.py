"""Choosing an ensemble's members and weights on validation. Nothing here imports torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.targets import Targets
from sentiment_lab.inference.ensemble import Ensemble
from sentiment_lab.inference.model import Model
from sentiment_lab.models.classifier import Outputs
from sentiment_lab.scoring.predictions import Predictions, pooled
from sentiment_lab.tasks.calibration import Calibration
from sentiment_lab.tasks.held_out import HeldOut
from sentiment_lab.tasks.task import Task
from sentiment_lab.training.fit import Fit
from sentiment_lab.training.learner import Context

Floats = NDArray[np.float64]

_PULL = 4.0  # worth some twenty rows, so that it decides only where validation cannot
_LEAST_SHARE = 0.05  # a member with less is not worth its time


@dataclass(frozen=True)
class Candidates:
    """The `model.*` settings of an ensemble."""

    name: str  # tells this ensemble from others on a leaderboard
    runs: list[str]


@dataclass(frozen=True)
class Member:
    """A finished fit that may join an ensemble. What is slow to get is asked for when needed."""

    name: str
    val: Predictions
    test: Callable[[], Predictions]
    model: Callable[[], Model]


@dataclass(frozen=True)
class EnsembleLearner:
    """Learns from its members' held-out answers alone, and so needs no corpus."""

    model: Candidates

    depends_on_seed: ClassVar[bool] = False

    def combine(self, members: Sequence[Member], task: Task, context: Context, test: bool) -> Fit:
        """The ensemble, with its answers on validation and, if `test`, on test."""
        first, votes = members[0].val, _votes([member.val for member in members], task)
        folds, val, tests = first.by_fold(), [], []
        held = HeldOut.of(first, by_proxy=len(folds) > 1)
        outputs = _outputs(np.zeros(votes.shape[:2]))
        with context.stage("fit"):
            for own in folds:
                outputs.logits[own] = held_out_logits(votes[own], held.take(own), task)
                answers = task.cross_fit(outputs.take(own), held.take(own))
                val.append(replace(answers, folds=first.take(own).folds))
            # Copies count once, and so does a row that is in the validation of several folds.
            once = np.unique(held.copies, return_index=True)[1]
            weights, bias = choose(votes[once], first.truth[once], task)
            chosen = [at for at in np.argsort(-weights).tolist() if weights[at]]
            models = [members[at].model() for at in chosen]
        ensemble = Ensemble(models, weights[chosen].tolist(), bias.tolist())
        settled, calibration = task.settle(outputs.take(once), held.take(once))
        for number, own in enumerate(folds if test else ()):
            choice = choose(votes[own], first.truth[own], task)
            fitted = task.settle(outputs.take(own), held.take(own))
            tests.append(_on_test(members, number, choice, *fitted))
        shares = {members[at].name: float(weights[at] / weights.sum()) for at in chosen}
        context.notes["members"] = shares
        tested = pooled(tests) if test else None
        return Fit(
            Model(ensemble, settled, calibration, models[0].schema),
            pooled(val),
            tested and tested.take(np.argsort(tested.ids, kind="stable")),
        )


def shares_of(answers: Sequence[Predictions], task: Task) -> Floats:
    """How much say each model would have in an ensemble, given their answers on validation."""
    once = np.unique(answers[0].examples, return_index=True)[1]
    votes = _votes(answers, task)[once]
    # A model that always gives the classes' shares can have any weight, and still has no say.
    sways = np.array(
        [task.probabilities(own).std(axis=0).sum() for own in np.moveaxis(votes, 2, 0)]
    )
    say = choose(votes, answers[0].truth[once], task)[0] * (sways + 1e-9)
    return say / say.sum()


def choose(votes: Floats, truth: Targets, task: Task) -> tuple[Floats, Floats]:
    """Weights for `votes` (rows, classes, candidates), zero for those left out; and a bias."""
    kept = np.arange(votes.shape[2])
    while True:
        found, bias = _least_loss(votes[..., kept], truth, task)
        if found.min() >= _LEAST_SHARE * found.sum():
            return np.bincount(kept, found, votes.shape[2]).astype(np.float64), bias
        # Near twins split one weight between them, so the weakest go a few at a time.
        kept = kept[np.argsort(found)[len(kept) // 5 or 1 :]]


def held_out_logits(votes: Floats, held: HeldOut, task: Task) -> Floats:
    """Each row's logits under a choice that was made on the other folds, without its label."""
    logits = np.empty(votes.shape[:2])
    for own in task.folds(held):
        weights, bias = choose(votes[~own], held.targets[~own], task)
        logits[own] = votes[own] @ weights + bias
    return logits


def _on_test(
    members: Sequence[Member],
    fold: int,
    choice: tuple[Floats, Floats],
    task: Task,
    calibration: Calibration,
) -> Predictions:
    """One fold's test answers, under what was chosen on that fold's validation."""
    weights, bias = choice
    answers = [members[at].test() for at in np.flatnonzero(weights).tolist()]
    answers = [each.take(each.by_fold()[fold]) for each in answers]
    logits = _votes(answers, task) @ weights[weights > 0] + bias
    found = task.answer(HeldOut.of(answers[0]), calibration(logits))
    return replace(found, folds=answers[0].folds)


def _outputs(logits: Floats) -> Outputs:
    return Outputs(logits.astype(np.float32), np.ones(len(logits), bool))


def _votes(answers: Sequence[Predictions], task: Task) -> Floats:
    """Each member's calibrated logits, but for a constant in each row."""
    return task.logits(np.stack([each.probabilities for each in answers], axis=2))


def _least_loss(votes: Floats, truth: Targets, task: Task) -> tuple[Floats, Floats]:
    """Logistic regression with positive weights, drawn gently towards the plain average."""
    from scipy.optimize import minimize  # for its bounds; too slow to import for every run

    _, classes, members = votes.shape
    wanted = task.distributions(truth)
    plain = np.r_[np.full(members, 1 / members), np.zeros(classes)]

    def loss(values: Floats) -> tuple[float, Floats]:
        logits = votes @ values[:members] + values[members:]
        errors, drift = task.probabilities(logits) - wanted, values - plain
        slopes = np.r_[np.tensordot(errors, votes), errors.sum(axis=0)]
        losses = task.log_partition(logits) - (logits * wanted).sum(axis=1)
        return losses.sum() + _PULL * drift @ drift / 2, slopes + _PULL * drift

    bounds: list[Any] = [(1e-6, None)] * members + [(None, None)] * classes
    best = minimize(loss, plain, jac=True, bounds=bounds, method="L-BFGS-B").x
    return best[:members], best[members:]
