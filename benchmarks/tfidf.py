"""The default networks against TF-IDF and logistic regression, on the same splits.

`python -m benchmarks.tfidf 'dataset.path=FILE' 'dataset=tweets dataset.limit=1000' ...`
"""

import shlex
import sys
import tempfile

import numpy as np

import sentiment_lab
from benchmarks.measuring import load, print_markdown
from benchmarks.peers.client import ask
from sentiment_lab.data.corpus import Corpus
from sentiment_lab.runs.record import Record

MODELS = ("cnn", "gru")


def baseline(corpus: Corpus) -> float:
    answer = ask("tfidf", corpus.train, corpus.val, corpus.test)
    return np.mean(answer.labelled.answers == corpus.test.targets)


def accuracies(words: list[str]) -> list[float]:
    with tempfile.TemporaryDirectory() as scratch:
        runs = (
            sentiment_lab.train([*words, f"model={m}", f"output_dir={scratch}"]) for m in MODELS
        )
        return [baseline(load(*words)), *(Record.read(r).metrics["test"]["accuracy"] for r in runs)]


if __name__ == "__main__":
    found = {
        data: accuracies(shlex.split(data)) for data in sys.argv[1:] or ["dataset=rotten_tomatoes"]
    }
    found["Mean"] = np.mean(list(found.values()), axis=0).tolist()
    rows = ([data, *(f"{100 * each:.1f}" for each in scores)] for data, scores in found.items())
    print_markdown(["Data", "TF-IDF", *MODELS], rows)
