"""The corpus of the last job stays in memory for the next, while its files are unchanged."""

from collections.abc import Hashable, Iterable
from typing import Any

from sentiment_lab.analysis.audit.findings import audit
from sentiment_lab.analysis.audit.text import summary
from sentiment_lab.cache import Recent
from sentiment_lab.config.resolved import Config, build
from sentiment_lab.data.corpus import Corpus
from sentiment_lab.errors import UserError
from sentiment_lab.runs.record import Record
from sentiment_lab.terminal import say

_recent = Recent[tuple[Corpus, dict[str, Any]]]()


def load_corpus(settings: Config) -> tuple[Corpus, dict[str, Any]]:
    """The corpus and its audit, which is summed up on the terminal when it is new."""
    dataset = build(settings)

    def load() -> tuple[Corpus, dict[str, Any]]:
        corpus = dataset.load()
        findings = audit(corpus)
        say(summary(findings))
        return corpus, findings

    return _recent.get(dataset.stamp(), load)


def corpus_of(settings: Config, record: Record, splits: Iterable[str]) -> Corpus:
    """The corpus that a run has read. An error says if any of those splits has changed since."""
    corpus = load_corpus(settings)[0]
    changed = (corpus.scored(split).fingerprint != record.fingerprints[split] for split in splits)
    if not any(changed) and list(corpus.labels) == record.labels:
        return corpus
    if record.format == 1 and _only_drawn_anew(corpus, record):
        raise UserError(
            f"These runs on '{record.dataset}' began in an earlier version of sentiment_lab. This "
            "one keeps near-copies of a text on one side of a split, and so cannot draw their "
            "splits again. The finished ones stay usable; start the others anew."
        )
    cause = ", or is read differently by this version," if record.format == 1 else ""
    raise UserError(
        f"The data of '{record.dataset}' has changed{cause} since these runs began, so their "
        "scores would not be comparable. Put it back as it was, or start the runs anew."
    )


def source_of(settings: Config) -> Hashable:
    """Equal for data sets that read the same files, however they split them."""
    return settings.get("name"), str(settings.get("path"))


def check_unchanged(settings: Config, records: Iterable[Record]) -> None:
    """Refuse data that is no longer what the first of these runs to read it found."""
    if record := next((each for each in records if each.fingerprints), None):
        corpus_of(settings, record, ("train", "val", "test"))


def _only_drawn_anew(corpus: Corpus, record: Record) -> bool:
    """Whether the rows are as many as they were, and more of them are now tied to others."""
    if not (then := record.audit):
        return False
    rows = corpus.labelled()
    same = len(rows) + corpus.beyond_limit == sum(then["rows"].values()) + then["beyond_limit"]
    tied = sum(kind["rows"] for kind in then["duplicates"].values())
    return same and bool(then["beyond_limit"] or len(rows) - len(set(rows.keys.tolist())) != tied)
