"""Five folds of `cross_val_score` on IMDB's training half: ours against TF-IDF and a linear SVM.

python -m benchmarks.estimator [OVERRIDE...]     # overrides choose other data
"""

import sys
import time

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.measuring import load, print_markdown
from sentiment_lab import SentimentClassifier


def row(name: str, estimator: object, texts: list[str], labels: list[int]) -> list[str]:
    started = time.perf_counter()
    accuracy = cross_val_score(estimator, texts, labels, cv=5).mean()
    return [name, f"{time.perf_counter() - started:.1f}", f"{100 * accuracy:.1f}"]


if __name__ == "__main__":
    corpus = load(*sys.argv[1:] or ["dataset=imdb"])
    data = corpus.train.texts + corpus.val.texts, [*corpus.train.targets, *corpus.val.targets]
    sides = {
        "SentimentClassifier('nbsvm')": SentimentClassifier("nbsvm"),
        "TF-IDF of words and pairs, LinearSVC": make_pipeline(
            TfidfVectorizer(ngram_range=(1, 2)), LinearSVC()
        ),
    }
    rows = (row(*side, *data) for side in sides.items())
    print_markdown(["Estimator", "Seconds", "Accuracy"], rows)
