"""TF-IDF of words and word pairs under logistic regression, with C chosen on validation."""

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.peers import Fitted, Job
from benchmarks.peers.regex_tokens import tokenize


def fit(job: Job) -> Fitted:
    weigh = TfidfVectorizer(
        tokenizer=tokenize, token_pattern=None, ngram_range=(1, 2), sublinear_tf=True
    )
    train, val = weigh.fit_transform(job.train.texts), weigh.transform(job.val.texts)
    tried = (
        LogisticRegression(C=C, max_iter=300).fit(train, job.train.labels) for C in (1, 10, 100)
    )
    best = max(tried, key=lambda each: each.score(val, job.val.labels))
    return Fitted(lambda texts: best.predict(weigh.transform(texts)).tolist(), {"C": best.C})
