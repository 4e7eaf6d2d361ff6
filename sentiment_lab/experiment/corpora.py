"""The corpus of the last job stays in memory for the next, while its files are unchanged."""

from collections.abc import Hashable
from typing import Any

from sentiment_lab.analysis.audit import audit
from sentiment_lab.data.corpus import Corpus
from sentiment_lab.experiment.config import Config, build

_last: dict[Hashable, tuple[Corpus, dict[str, Any]]] = {}


def load_corpus(settings: Config) -> tuple[Corpus, dict[str, Any], bool]:
    """The corpus, its audit, and whether it had to be read."""
    dataset = build(settings)
    stamp = dataset.stamp()
    if is_new := stamp not in _last:
        _last.clear()
        corpus = dataset.load()
        _last[stamp] = corpus, audit(corpus)
    return *_last[stamp], is_new
