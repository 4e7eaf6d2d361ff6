"""`model=probe` with few labels or none, beside SetFit and plain logistic regression.

make bench ARGS='--only few_labels'
python -m benchmarks.few_labels --only probe regression     # without the peers' environment

Every side gets the same drawn rows and nothing else, and the same encoder.
"""

import argparse
import tempfile
import time
from collections import defaultdict

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import sentiment_lab
from benchmarks.measuring import load, print_markdown
from benchmarks.peers import ENCODER
from benchmarks.peers.client import ask
from sentiment_lab.models.transformer import Encoder
from sentiment_lab.tasks.classification import Classification
from sentiment_lab.training.learner import Context, TrainingData
from sentiment_lab.training.learners.pretrained import load_encoder

CORPORA = ("rotten_tomatoes", "tweets", "sst5")


def drawn(corpus, seed: int, each: int = 0, total: int = 0):
    """`each` rows of every class, or `total` rows at random."""
    random, targets = np.random.default_rng(seed), corpus.train.targets
    if total:
        return corpus.train.take(random.permutation(len(targets))[:total])
    classes = (np.flatnonzero(targets == label) for label in range(len(corpus.labels)))
    return corpus.train.take(np.concatenate([random.permutation(own)[:each] for own in classes]))


def frozen(corpus, inner: bool):
    data = TrainingData(Classification(corpus.labels), corpus.train, corpus.val, list)
    return load_encoder(Encoder(ENCODER), None, inner, data, Context())


def ours(corpus, rows) -> tuple[list[int], float]:
    """A whole run: cross-validation, calibration and saving. No rows means no labels."""
    words = ["model=probe", f"model.name={ENCODER}", "metric=accuracy"]
    if rows is None:
        frame = pd.DataFrame({"text": corpus.train.texts})
        words.append(f"dataset.classes=[{','.join(corpus.labels)}]")
    else:
        frame = pd.DataFrame({"text": rows.texts, "label": np.array(corpus.labels)[rows.targets]})
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        run = sentiment_lab.train([*words, f"output_dir={folder}"], data=frame)
        seconds = time.perf_counter() - started
        model = sentiment_lab.load(run)
    # From the cache, or every draw would encode the test texts again.
    outputs = frozen(corpus, True).outputs(model.classifier, corpus.test.texts)
    logits = model.task.calibrated(outputs, model.calibration)
    chosen = model.task.decide(model.task.probabilities(logits))
    return [corpus.labels.index(model.labels[each]) for each in chosen], seconds


def regression(corpus, rows) -> tuple[list[int], float]:
    """On the last layer's vectors, centred and scaled."""
    started = time.perf_counter()
    encoder = frozen(corpus, False)
    known = encoder.vectors(rows.texts)
    centre, scale = known.mean(axis=0), known.std(axis=0).mean() * known.shape[1] ** 0.5
    fitted = LogisticRegression(C=10, max_iter=1000).fit((known - centre) / scale, rows.targets)
    seconds = time.perf_counter() - started
    return fitted.predict((encoder.vectors(corpus.test.texts) - centre) / scale), seconds


def setfit(corpus, rows) -> tuple[list[int], float]:
    answer = ask("setfit", rows, corpus.val.none(), corpus.test)
    return answer.labelled.answers, answer.fit_seconds


METHODS = {"probe": ours, "regression": regression, "setfit": setfit}


def main(arguments: argparse.Namespace) -> None:
    plan = [
        ("None", {}, ["probe"]),
        ("8 a class", {"each": 8}, ["probe", "regression", "setfit"]),
        ("32 a class", {"each": 32}, ["probe", "regression"]),
        ("60", {"total": 60}, ["probe"]),
        ("300", {"total": 300}, ["probe"]),
    ]
    corpora = [load(f"dataset={name}", "dataset.split_seed=1") for name in arguments.corpora]

    def row(size: str, draw: dict, method: str) -> list[str]:
        scores, seconds = defaultdict(list), 0.0
        for corpus in corpora:
            for seed in range(3 if draw else 1):
                predicted, took = METHODS[method](
                    corpus, drawn(corpus, seed, **draw) if draw else None
                )
                scores[corpus.name].append(np.mean(predicted == corpus.test.targets))
                seconds += took / (3 if draw else 1)
        means = [100 * np.mean(own) for own in scores.values()]
        return [size, method, *(f"{each:.1f}" for each in (*means, np.mean(means), seconds))]

    wanted = arguments.only
    print_markdown(
        ["Labels", "Method", *arguments.corpora, "Mean", "Seconds to train on all three"],
        (row(size, draw, each) for size, draw, own in plan for each in own if each in wanted),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--corpora", nargs="+", default=CORPORA)
    main(parser.parse_args())
