"""Five folds of `cross_val_score` on IMDB's training half: ours against TF-IDF and a linear SVM.

python -m benchmarks.estimator
"""

import time

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.measuring import load, print_markdown
from sentiment_lab import SentimentClassifier

corpus = load("dataset=imdb")
texts = corpus.train.texts + corpus.val.texts
labels = [*corpus.train.targets, *corpus.val.targets]


def row(name: str, estimator: object) -> list[str]:
    started = time.perf_counter()
    accuracy = cross_val_score(estimator, texts, labels, cv=5).mean()
    return [name, f"{time.perf_counter() - started:.1f}", f"{100 * accuracy:.1f}"]


sides = {
    "SentimentClassifier('nbsvm')": SentimentClassifier("nbsvm"),
    "TF-IDF of words and pairs, LinearSVC": make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2)), LinearSVC()
    ),
}
print_markdown(["Estimator", "Seconds", "Accuracy"], (row(*side) for side in sides.items()))
