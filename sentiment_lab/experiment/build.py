"""A network and its data, for a Trainer of the user's own."""

from collections.abc import Sequence
from pathlib import Path

import torch

from sentiment_lab.config.overrides import key_of
from sentiment_lab.config.resolved import build_learner
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.data import load_corpus
from sentiment_lab.experiment.plan import make_plan
from sentiment_lab.training.fit import task_of
from sentiment_lab.training.learner import Context, TrainingData
from sentiment_lab.training.learners.network import NetworkLearner
from sentiment_lab.training.lightning.datamodule import SentimentData
from sentiment_lab.training.lightning.module import SentimentModule

_THE_TRAINERS = ("trainer", "callbacks", "logger", "early_stopping")


def lightning_parts(
    words: Sequence[str], config_dir: Path | None = None
) -> tuple[SentimentModule, SentimentData]:
    """The untrained module and the data module of the run that the overrides describe."""
    for word in words:
        if key_of(word).partition(".")[0] in _THE_TRAINERS:
            raise UserError(f"'{word}' would have no effect here. Give that to your own Trainer.")
    plan = make_plan(words, False, config_dir)
    if plan.is_sweep:
        raise UserError("These overrides describe several runs. Name one model and its settings.")
    config = plan.jobs[0].config
    learner = build_learner(config)
    if not isinstance(learner, NetworkLearner):
        raise UserError(
            f"model={config['choices']['model']} is no network, so Lightning cannot train it. "
            "Choose one such as model=cnn, or call sentiment_lab.train."
        )
    if config["teacher"]:
        raise UserError("A teacher needs a run. Call sentiment_lab.train.")
    if config["dataset"].get("cross_validate"):
        raise UserError("A Trainer needs one split. Leave out dataset.cross_validate=true.")
    corpus = load_corpus(config["dataset"] | {"cross_validate": False})[0]
    task = task_of(corpus, config["metric"], config["threshold"])
    data = TrainingData(task, corpus.train, corpus.val, corpus.unlabelled)
    with torch.random.fork_rng(devices=[]):  # the weights follow from `seed` alone
        return learner.untrained(data, corpus.test, Context(config["seed"], quiet=True))
