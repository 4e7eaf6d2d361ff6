"""A learning curve: the held-out answers of a learner that is given only some of its rows."""

from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from sentiment_lab.cache import in_memory
from sentiment_lab.data import splits
from sentiment_lab.data.corpus import Corpus, Split
from sentiment_lab.errors import UserError
from sentiment_lab.inference.model import Model
from sentiment_lab.models.classifier import Outputs
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.tasks.held_out import HeldOut
from sentiment_lab.tasks.task import Task
from sentiment_lab.training.fit import fit, is_logistic, refit
from sentiment_lab.training.learner import Context, Learner, Recalls, TrainingData


@dataclass(frozen=True)
class Point:
    """What a learner answers for the held-out rows, after training on so many others."""

    rows: int
    answers: Predictions


def point(learner: Learner, corpus: Corpus, model: Model, share: float, seed: int) -> Point:
    """Fit `model` anew on a share of its rows. Every share is judged on the same rows, never test.

    Those are validation or, in folds, each row that can be scored, by the model without its fold.
    """
    if corpus.folds is None:
        train = _sample(corpus.train, share, model.task)
        found = fit(learner, replace(corpus, train=train), model.task, Context(seed, quiet=True))
        assert found.val is not None
        return Point(len(train), found.val)
    scored, task, sizes = corpus.scored("val"), model.task, []
    folds = corpus.folds[corpus.folds >= 0]
    outputs = Outputs(
        np.zeros((len(scored), len(task.labels)), np.float32), np.ones(len(scored), bool)
    )
    for fold in np.unique(folds):
        train = _sample(corpus.train.take(np.flatnonzero(corpus.folds != fold)), share, task)
        texts = scored.take(np.flatnonzero(own := folds == fold)).texts
        found_here = _outputs(learner, replace(corpus, train=train, folds=None), model, seed, texts)
        outputs.logits[own], outputs.known[own] = found_here.logits, found_here.known
        sizes.append(len(train))
    held = HeldOut.of(scored, by_proxy=not is_logistic(learner))
    return Point(round(fmean(sizes)), task.cross_fit(outputs, held))


def _sample(rows: Split, share: float, task: Task) -> Split:
    some = rows.take(splits.sample(rows.targets, round(share * len(rows)), seed=0))
    if not task.counts(some.targets).all():
        raise UserError("Some class has too few rows for a model to be fitted on a part of them.")
    return some


def _outputs(
    learner: Learner, corpus: Corpus, model: Model, seed: int, texts: list[str]
) -> Outputs:
    if isinstance(learner, Recalls):
        classifier = refit(learner, corpus, model, Context(seed)).classifier
        data = TrainingData(model.task, corpus.train, corpus.val, corpus.unlabelled)
        return learner.recall(classifier, data, texts)
    with in_memory():  # no sample's tokens will be asked for again
        return refit(learner, corpus, model, Context(seed)).classifier.outputs(texts)
