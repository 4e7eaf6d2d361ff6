"""What is in a corpus and what is wrong with it, found without training."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, compress
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.collector import NO_LABEL
from sentiment_lab.data.corpus import Corpus, Split
from sentiment_lab.data.duplicates import exact_keys, first_equal, occurs_in
from sentiment_lab.data.partition import SIDES
from sentiment_lab.data.picked import is_picked, unpicked
from sentiment_lab.data.schema import InputSchema
from sentiment_lab.data.targets import Targets, label_counts, label_sets

Ints = NDArray[np.int64]
_PLACES = 100  # skipped rows listed per reason; the record must stay small
_EXAMPLES = 5


class Tokenized(Protocol):
    """Texts as tokens: the different words, each token's word, and each text's length."""

    @property
    def words(self) -> list[str]: ...
    @property
    def ids(self) -> NDArray[Any]: ...
    @property
    def lengths(self) -> NDArray[Any]: ...


def audit(
    corpus: Corpus, tokens: Mapping[str, Tokenized] | None = None, max_length: int | None = None
) -> dict[str, Any]:
    """The findings, fit for JSON. `tokens` holds the tokenized "train" and "val"."""
    if not len(corpus.train):
        return _audit_unlabelled(corpus)
    splits = {"train": corpus.train, "val": corpus.val, "test": corpus.test}
    classes = len(corpus.labels)
    counts = {name: label_counts(split.targets, classes) for name, split in splits.items()}
    targets = np.concatenate([split.targets for split in splits.values()])
    sampled = unpicked(corpus.train)
    origin = corpus.train.origin
    exact = {name: exact_keys(split.texts) for name, split in splits.items()}
    left_out = sum(map(len, corpus.skipped.values())) + len(corpus.val_seen) + corpus.beyond_limit
    return {
        "name": corpus.name,
        "columns": _columns(corpus.schema),
        "labels": list(corpus.labels),
        "descriptions": list(corpus.descriptions),
        "ratings": corpus.ratings and list(corpus.ratings),
        "multilabel": _label_sets(corpus.labels, targets) if corpus.multilabel else None,
        "read": sum(map(len, splits.values())) + left_out,
        "rows": {name: len(split) for name, split in splits.items()},
        "classes": {name: count.tolist() for name, count in counts.items()},
        "picked": int(is_picked(corpus.train).sum()),
        "sampled": label_counts(sampled.targets, classes).tolist(),  # in train's other rows
        "drawn": list(corpus.drawn),
        "folds": None if corpus.folds is None else int(corpus.folds.max()) + 1,
        "baseline": _baseline(corpus, splits | {"train": sampled}),
        **_skipped(corpus.skipped, origin),
        "beyond_limit": corpus.beyond_limit,
        "val_seen": {
            "rows": len(corpus.val_seen),
            "places": [origin(row) for row in corpus.val_seen[:_EXAMPLES].tolist()],
        },
        "overlap": {
            f"{later}_in_{earlier}": {
                "exact": int(occurs_in(exact[later], exact[earlier]).sum()),
                **_overlap(splits[later], splits[earlier]),
            }
            for earlier, later in combinations(splits, 2)
            if later == "test"  # validation has lost its rows that occur in train
        },
        **_duplicates(
            list(splits.values()), label_sets(targets), np.concatenate(list(exact.values()))
        ),
        "characters": _spread(np.fromiter(map(len, corpus.train.texts), np.int64)),
        "tokens": _tokens(tokens["train"], tokens["val"], max_length) if tokens else None,
    }


def _audit_unlabelled(corpus: Corpus) -> dict[str, Any]:
    """The same findings, with lengths and repeats taken from the texts that have no label."""
    ids = corpus.skipped[NO_LABEL]
    texts = corpus.unlabelled()
    targets = np.zeros_like(corpus.train.targets, shape=(len(ids), *corpus.train.targets.shape[1:]))
    rows = Split(texts[: len(ids)], targets, ids, corpus.train.origin)
    findings = audit(replace(corpus, train=rows))
    return findings | {
        "read": findings["read"] - len(rows),
        "rows": dict.fromkeys(SIDES, 0),
        "classes": {name: [0] * len(corpus.labels) for name in SIDES},
        "sampled": [0] * len(corpus.labels),
        "baseline": None,
        "skipped": {why: found for why, found in findings["skipped"].items() if why != NO_LABEL},
        "unlabelled": len(texts),
    }


def _baseline(corpus: Corpus, splits: Mapping[str, Split]) -> dict[str, Any]:
    """What the best constant answer scores: the commonest class, or else every label at once."""
    counts = {name: label_counts(rows.targets, len(corpus.labels)) for name, rows in splits.items()}
    shares = {name: counts[name] / max(len(rows), 1) for name, rows in splits.items()}
    if corpus.multilabel:  # by macro F1
        scores = {name: float(np.mean(2 * share / (share + 1))) for name, share in shares.items()}
        return {"label": None, **scores}
    majority = counts["train"].argmax()
    scores = {name: float(share[majority]) for name, share in shares.items()}
    return {"label": corpus.labels[majority], **scores}


def _label_sets(labels: Sequence[str], flags: Targets) -> dict[str, Any]:
    """How many labels the rows have, and the sets of several that come most often."""
    several = flags[flags.sum(axis=1) > 1]
    _, firsts, counts = np.unique(label_sets(several), return_index=True, return_counts=True)
    return {
        "labels_per_row": np.bincount(flags.sum(axis=1)).tolist(),
        "together": [
            {"labels": list(compress(labels, several[firsts[n]])), "rows": int(counts[n])}
            for n in np.argsort(-counts, kind="stable")[:_EXAMPLES]
        ],
    }


def _columns(schema: InputSchema) -> dict[str, str | list[str]]:
    """Each role's column, or a list of them, as its setting would have it."""
    text = schema.text[0] if len(schema.text) == 1 else schema.text
    columns = {"text": text, "label": schema.label, "group": schema.group}
    return {role: name for role, name in columns.items() if name}


def _skipped(skipped: Mapping[str, Ints], origin: Callable[[int], str]) -> dict[str, Any]:
    return {
        "skipped": {
            reason: {"rows": len(ids), "places": [origin(row) for row in ids[:_PLACES].tolist()]}
            for reason, ids in skipped.items()
        },
        "unlabelled": len(skipped.get(NO_LABEL, ())),
    }


def _overlap(split: Split, other: Split) -> dict[str, Any]:
    ids = split.ids[occurs_in(split.keys, other.keys)]
    return {"rows": len(ids), "places": [split.origin(row) for row in ids[:_EXAMPLES].tolist()]}


def _duplicates(splits: list[Split], labels: Ints, exact: Ints) -> dict[str, Any]:
    """Rows that repeat an earlier one, and texts that are labelled in more than one way."""
    ids = np.concatenate([split.ids for split in splits])
    first = first_equal(np.concatenate([split.keys for split in splits]))
    rows = np.arange(len(ids))
    repeats = first != rows
    exact_repeats = first_equal(exact) != rows
    differs = labels != labels[first]
    disputed = np.unique(first[differs])

    def pairs(chosen: NDArray[np.bool_]) -> list[list[str]]:
        return [
            [splits[0].origin(int(ids[one])) for one in (first[row], row)]
            for row in np.flatnonzero(chosen)[:_EXAMPLES]
        ]

    near_repeats = repeats & ~exact_repeats
    return {
        "duplicates": {
            "exact": {"rows": int(exact_repeats.sum()), "pairs": pairs(exact_repeats)},
            "near": {"rows": int(near_repeats.sum()), "pairs": pairs(near_repeats)},
        },
        "conflicts": {
            "texts": len(disputed),
            "rows": int(occurs_in(first, disputed).sum()),
            "pairs": pairs(differs),
        },
    }


def _spread(lengths: NDArray[Any]) -> dict[str, int]:
    values = np.percentile(lengths, [0, 50, 95, 100], method="higher").tolist()
    return dict(zip(("min", "median", "p95", "max"), values, strict=True))


def _tokens(train: Tokenized, val: Tokenized, max_length: int | None) -> dict[str, Any]:
    known = set(train.words)
    unknown = np.fromiter((word not in known for word in val.words), bool, len(val.words))
    beyond = np.maximum(train.lengths - max_length, 0) if max_length else np.zeros(1)
    return {
        **_spread(train.lengths),
        "distinct": len(known),
        "unknown_rate": float(unknown[val.ids].mean()) if len(val.ids) else None,
        "max_length": max_length,
        "texts_cut": float((beyond > 0).mean()),
        "tokens_cut": float(beyond.sum() / max(len(train.ids), 1)),
    }
