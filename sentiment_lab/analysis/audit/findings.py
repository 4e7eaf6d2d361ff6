"""What is in a corpus and what is wrong with it, found without training."""

from collections.abc import Callable, Mapping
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
from sentiment_lab.data.source import Contents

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
    counts = {name: np.bincount(split.targets, minlength=classes) for name, split in splits.items()}
    sampled = counts | {"train": np.bincount(unpicked(corpus.train).targets, minlength=classes)}
    majority = sampled["train"].argmax()
    origin = corpus.train.origin
    exact = {name: exact_keys(split.texts) for name, split in splits.items()}
    left_out = sum(map(len, corpus.skipped.values())) + len(corpus.val_seen) + corpus.beyond_limit
    return {
        "name": corpus.name,
        "columns": _columns(corpus.schema),
        "labels": list(corpus.labels),
        "descriptions": list(corpus.descriptions),
        "read": sum(map(len, splits.values())) + left_out,
        "rows": {name: len(split) for name, split in splits.items()},
        "classes": {name: count.tolist() for name, count in counts.items()},
        "picked": int(is_picked(corpus.train).sum()),
        "sampled": sampled["train"].tolist(),  # the classes of train's other rows
        "drawn": list(corpus.drawn),
        "folds": None if corpus.folds is None else int(corpus.folds.max()) + 1,
        "baseline": {
            "label": corpus.labels[majority],
            **{
                name: float(count[majority] / max(count.sum(), 1))
                for name, count in sampled.items()
            },
        },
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
        **_duplicates(list(splits.values()), np.concatenate(list(exact.values()))),
        "characters": _spread(np.fromiter(map(len, corpus.train.texts), np.int64)),
        "tokens": _tokens(tokens["train"], tokens["val"], max_length) if tokens else None,
    }


def _audit_unlabelled(corpus: Corpus) -> dict[str, Any]:
    """The same findings, with lengths and repeats taken from the texts that have no label."""
    ids = corpus.skipped[NO_LABEL]
    texts = corpus.unlabelled()
    rows = Split(texts[: len(ids)], np.zeros_like(ids), ids, corpus.train.origin)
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


def audit_multilabel(contents: Contents) -> dict[str, Any]:
    """The findings for rows that may have several labels, before any split is drawn."""
    rows, labels, skipped = (
        contents.labelled.rows,
        contents.labelled.classes,
        contents.labelled.skipped,
    )
    packed = np.packbits(rows.targets, axis=1)
    _, firsts, sets, counts = np.unique(
        packed.view(f"V{packed.shape[1]}").ravel(),
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    common = [n for n in np.argsort(-counts, kind="stable") if rows.targets[firsts[n]].sum() > 1]
    flags = {name: rows.targets[contents.supplied == side] for name, side in SIDES.items()}
    flags = {name: some for name, some in flags.items() if len(some)}
    return {
        "name": contents.name,
        "columns": _columns(contents.schema),
        "labels": list(labels),
        "read": len(rows) + sum(map(len, skipped.values())),
        "rows": {name: len(some) for name, some in flags.items()},
        "classes": {name: some.sum(axis=0).tolist() for name, some in flags.items()},
        "labels_per_row": np.bincount(rows.targets.sum(axis=1)).tolist(),
        "together": [
            {"labels": list(compress(labels, rows.targets[firsts[n]])), "rows": int(counts[n])}
            for n in common[:_EXAMPLES]
        ],
        **_skipped(skipped, rows.origin),
        **_duplicates([replace(rows, targets=sets)], exact_keys(rows.texts)),
        "characters": _spread(np.fromiter(map(len, rows.texts), np.int64)),
        "tokens": None,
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


def _duplicates(splits: list[Split], exact: Ints) -> dict[str, Any]:
    """Rows that repeat an earlier one, and texts that have more than one label."""
    ids = np.concatenate([split.ids for split in splits])
    labels = np.concatenate([split.targets for split in splits])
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
