"""Rounds of `suggest` against labels chosen at random, with `model=probe`.

python -m benchmarks.labelling                                  # the figures in docs/suggest.md
python -m benchmarks.labelling --split val --first-draw 100     # for trying out another rule

The corpus's own labels stand in for the person who fills in each sheet. Every model learns from
all its labels, and the encoder's vectors come from the cache, so that each text is encoded once.
"""

import argparse
import contextlib
import io
import itertools
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from sentiment_lab.config.compose import resolve
from sentiment_lab.config.resolved import build, build_learner
from sentiment_lab.data.corpus import Corpus
from sentiment_lab.data.dataset import Dataset
from sentiment_lab.data.picked import unpicked
from sentiment_lab.data.readers.options import Options
from sentiment_lab.inference.inputs import from_files
from sentiment_lab.inference.model import Model
from sentiment_lab.inference.suggest.choice import choose, random_rows
from sentiment_lab.training.fit import fit_on_all, task_of
from sentiment_lab.training.learner import Context
from sentiment_lab.training.learners.cached import CachedProbe

START, SHEET, SUGGESTED, AT_RANDOM = 40, 40, (160, 280, 400), (40, 160, 280, 400, 640)


def train(table: pd.DataFrame, folder: Path) -> tuple[Model, Corpus]:
    table.to_parquet(path := folder / "labelled.parquet")
    corpus = Dataset(path=str(path), cross_validate=True).load()
    learner, context = build_learner(resolve({"model": "probe"})), Context(quiet=True)
    task = task_of(corpus, "accuracy")
    model = fit_on_all(learner, corpus, task, context)
    probe = CachedProbe(model.classifier, context.notes["chosen"]["model.name"])
    return replace(model, classifier=probe), corpus


def models(pool: pd.DataFrame, folder: Path) -> Iterator[tuple[str, int, Model]]:
    """How the labels were chosen, how many there are, and their model. `pool` is shuffled."""
    for size in AT_RANDOM:
        yield "random", size, train(pool[:size], folder)[0]
    pool[["text"]].assign(row=range(len(pool))).to_parquet(path := folder / "pool.parquet")
    labelled = pool[:START]
    while True:
        model, corpus = train(labelled, folder)
        if len(labelled) in SUGGESTED:
            yield "suggest", len(labelled), model
        if len(labelled) >= SUGGESTED[-1]:
            return
        source = from_files([path], Options(), model.schema)
        random = random_rows(SHEET, len(unpicked(corpus.train)))
        rows = choose(model, source, corpus.train.hashes, SHEET, random)
        sheet = pool.iloc[[row.cells["row"] for row in rows]]
        labelled = pd.concat([labelled, sheet.assign(suggested_as=[row.kind for row in rows])])


def trials(name: str, split: str, draws: int, first: int) -> Iterator[tuple]:
    corpus = build(resolve({"dataset": name})["dataset"]).load()
    judged, names = getattr(corpus, split), np.array(corpus.labels)
    table = pd.DataFrame({"text": corpus.train.texts, "label": names[corpus.train.targets]})
    shuffled = (table.sample(frac=1, random_state=seed) for seed in itertools.count(first))
    # A class of one row is refused, so such a draw is passed over.
    usable = (t for t in shuffled if (t[:START]["label"].value_counts() > 1).sum() == len(names))
    for draw, pool in enumerate(itertools.islice(usable, draws)):
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
            for choice, labels, model in models(pool, Path(folder)):
                score = 100 * np.mean(model.answer(judged).predicted == judged.targets)
                yield name, choice, labels, draw, score


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--corpora", nargs="+", default=["tweets", "rotten_tomatoes"])
    parser.add_argument("--split", choices=["val", "test"], default="test")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--first-draw", type=int, default=0)
    parsed = parser.parse_args()
    for corpus in parsed.corpora:
        scores = trials(corpus, parsed.split, parsed.draws, parsed.first_draw)
        found = pd.DataFrame(scores, columns=["corpus", "choice", "labels", "draw", "accuracy"])
        by_draw = found.pivot(
            index=["corpus", "choice", "labels"], columns="draw", values="accuracy"
        )
        print(
            by_draw.assign(mean=by_draw.mean(axis=1)).round(2).to_string(), end="\n\n", flush=True
        )
