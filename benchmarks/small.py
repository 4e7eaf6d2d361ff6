"""Small and lopsided files, drawn from large corpora and judged on the rows that were not drawn.

python -m benchmarks.small few      # calibration and intervals with 30, 100 and 300 rows
python -m benchmarks.small rare     # macro F1 on 950 positive and 50 negative tweets
python -m benchmarks.small few --sizes 200 400 --models nbsvm dataset.cross_validate=false
"""

import argparse
import contextlib
import io
import itertools
import tempfile

import numpy as np
import pandas as pd

import sentiment_lab
from sentiment_lab.config.compose import resolve
from sentiment_lab.config.resolved import build
from sentiment_lab.runs.record import Record
from sentiment_lab.scoring.metrics import from_confusion

NEW_TEXTS = 3_000


def table_of(corpus: str) -> pd.DataFrame:
    found = build(resolve({"dataset": corpus})["dataset"]).read().labelled
    return pd.DataFrame(
        {"text": found.rows.texts, "label": np.array(found.classes)[found.rows.targets]}
    )


def trial(rows: pd.DataFrame, new: pd.DataFrame, words: list[str], weights=None) -> dict:
    """Train on `rows`, and set what the run printed against what its model does on `new`."""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        run = sentiment_lab.train([*words, f"output_dir={folder}"], data=rows)
        record, model = Record.read(run), sentiment_lab.load(run)
    probabilities = model.probabilities(new["text"])
    truth = new["label"].map(model.labels.index).to_numpy()
    confusion = np.zeros((len(model.labels),) * 2)
    np.add.at(
        confusion, (truth, model.task.decide(probabilities)), 1 if weights is None else weights
    )
    true_score = float(from_confusion(record.metric, confusion))
    low, high = record.metrics["test"]["intervals"][record.metric]
    sure = probabilities.max(axis=1) >= 0.95
    return {
        "score": true_score,
        "covered": low <= true_score <= high,
        "width": high - low,
        "loss": -np.log(probabilities[np.arange(len(truth)), truth]).mean(),
        "loss_of_shares": -np.log(np.array(model.task.shares)[truth]).mean(),
        "sure": sure.sum(),
        "sure_right": (sure & (probabilities.argmax(axis=1) == truth)).sum(),
    }


def few(arguments: argparse.Namespace) -> None:
    results = []
    for corpus, size in itertools.product(("tweets", "rotten_tomatoes"), arguments.sizes):
        table = table_of(corpus)
        shuffled = (table.sample(frac=1, random_state=seed) for seed in itertools.count())
        # A class of one row is refused, so such a draw is passed over.
        classes = table["label"].nunique()
        usable = (t for t in shuffled if (t[:size]["label"].value_counts() > 1).sum() == classes)
        for draw, model in itertools.product(
            itertools.islice(usable, arguments.draws or 20), arguments.models
        ):
            words = [f"model={model}", *arguments.overrides]
            found = trial(draw[:size], draw[size : size + NEW_TEXTS], words)
            results.append({"rows": size, "corpus": corpus, "model": model, **found})
    for keys in (["rows", "corpus", "model"], ["rows", "model"], ["rows"]):
        means = pd.DataFrame(results).groupby(keys).mean(numeric_only=True)
        means["loss"] /= means.pop("loss_of_shares")
        means["sure_right"] /= means["sure"]
        print(means.round(3).to_string(), end="\n\n")


def rare(arguments: argparse.Namespace) -> None:
    table, results = table_of("tweets"), []
    common, scarce = (table[table["label"] == label] for label in ("positive", "negative"))
    rows = pd.concat([common.sample(950, random_state=0), scarce.sample(50, random_state=0)])
    new = pd.concat([common, scarce]).drop(rows.index)
    # Weighed, so that the new tweets are in the same proportion.
    weights = new["label"].map(rows["label"].value_counts() / new["label"].value_counts())
    for seed, model in itertools.product(range(arguments.draws or 10), arguments.models):
        words = [f"model={model}", f"dataset.split_seed={seed}", *arguments.overrides]
        results.append({"model": model, **trial(rows, new, words, weights.to_numpy())})
    print(pd.DataFrame(results).groupby("model")[["score", "covered", "width"]].mean().round(3))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("part", choices=["few", "rare"])
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--models", nargs="+", default=["nbsvm", "cnn"])
    parser.add_argument("--sizes", nargs="+", type=int, default=[30, 100, 300])
    parser.add_argument("--draws", type=int, help="default: 20 draws, or 10 splits")
    parsed = parser.parse_intermixed_args()
    {"few": few, "rare": rare}[parsed.part](parsed)
