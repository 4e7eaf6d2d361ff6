"""Saved models scored on the same labelled rows, and each compared with the first."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from functools import reduce
from itertools import compress
from typing import Any

import numpy as np

from sentiment_lab.data.corpus import Split
from sentiment_lab.data.grouping import check_groups
from sentiment_lab.data.labels import label_key
from sentiment_lab.errors import UserError, suggest
from sentiment_lab.inference.evaluation import takes_several, unseen_by_all
from sentiment_lab.inference.model import Model
from sentiment_lab.inference.stored_texts import StoredTexts
from sentiment_lab.scoring.automation import automation
from sentiment_lab.scoring.gate import difference
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.scoring.slices import slices
from sentiment_lab.tasks.held_out import HeldOut
from sentiment_lab.terminal import say

Result = dict[str, Any]  # one model's, as `evaluate --format json` prints it
Read = Callable[[Model], tuple[Split, StoredTexts]]


def evaluate(
    models: Sequence[Model],
    read: Read,
    all_rows: bool = False,
    by: Sequence[str] = (),
    metric: str | None = None,
    examples: int | None = None,
) -> list[Result]:
    """Score each model on the rows that none of them trained on, or else on `all_rows`.

    `read` gives the rows as a model reads them, with their groups in the columns `by`. Slices and
    differences are in `metric`, by default the first model's. `examples` is how many texts of each
    kind of change to list, by default all.
    """
    first = models[0]
    for model in models:
        _check_alike(model, first)
    rows, stored = _readings(models, read)
    seen: Sequence[int | None] = [0] * len(models)
    if not all_rows:
        pairs = [(stored[at].blocks(rows.ids), model.folder) for at, model in enumerate(models)]
        unseen, seen = unseen_by_all(pairs, len(rows), "--all-rows")
        rows = rows.take(unseen)
    metric = metric or first.task.metric
    values = _values(rows, by)
    say(f"Rows scored: {len(rows):,}")

    answered = [
        _answer(model, first, own.blocks(rows.ids), HeldOut.of(rows))
        for model, own in zip(models, stored, strict=True)
    ]
    results = []
    for answers, left_out in zip(answered, seen, strict=True):
        result = first.task.score(answers)
        if metric not in (known := result["intervals"]):
            raise UserError(f"These rows have no score '{metric}'. {suggest(metric, known)}")
        result |= {"rows": len(rows), "rows_seen": left_out, "metric": metric}
        result["automation"] = list(map(asdict, automation(answers)))
        if by:
            result["slices"] = list(map(asdict, slices(metric, [answers], values)))
        if answers is not answered[0]:
            result["difference"] = asdict(difference(metric, answered[0], answers))
            result |= _changes(first.labels, rows, stored[0], answered[0], answers, examples)
        results.append(result)
    return results


def _check_alike(model: Model, first: Model) -> None:
    def answers(each: Model) -> str:
        return f"{'any' if takes_several(each.task) else 'one'} of {', '.join(each.labels)}"

    same = set(map(label_key, model.labels)) == set(map(label_key, first.labels))
    if not same or takes_several(model.task) != takes_several(first.task):
        raise UserError(
            f"{first.folder} answers {answers(first)}, and {model.folder} answers "
            f"{answers(model)}, so their scores cannot be compared. Evaluate each alone."
        )


def _readings(models: Sequence[Model], read: Read) -> tuple[Split, list[StoredTexts]]:
    """The rows that all the models can read, and for each the texts of the columns it learned."""
    first = models[0]
    found = {
        text: read(replace(first, schema=replace(first.schema, text=list(text))))
        for text in dict.fromkeys(tuple(model.schema.text) for model in models)
    }
    rows = found[tuple(first.schema.text)][0]
    if len(found) > 1:
        if not len(shared := reduce(np.intersect1d, (own.ids for own, _ in found.values()))):
            raise UserError("No row has a text for every model. Name one with --text-column.")
        rows = rows.take(rows.ids.searchsorted(shared))
    return rows, [found[tuple(model.schema.text)][1] for model in models]


def _values(rows: Split, by: Sequence[str]) -> list[str]:
    """Each row's slice. Several columns slice together."""
    values = list(map(" / ".join, zip(*(rows.columns[name] for name in by), strict=True)))
    check_groups(len(set(values)), by)
    return values


def _answer(model: Model, first: Model, blocks: Iterable[list[str]], held: HeldOut) -> Predictions:
    """By the model's own decision, but with the first model's order of labels and its ratings."""
    keys, task = list(map(label_key, model.labels)), model.task
    logits = np.concatenate(list(map(model.logits, blocks)))
    order = [keys.index(label_key(label)) for label in first.labels]
    decided = task.distributions(task.decide(task.probabilities(logits)))[:, order]
    return replace(first.task.answer(held, logits[:, order]), predicted=first.task.classes(decided))


def _changes(
    labels: Sequence[str],
    rows: Split,
    stored: StoredTexts,
    old: Predictions,
    new: Predictions,
    examples: int | None,
) -> Result:
    """How many texts changed answer in each way, and those first whose probabilities moved most."""

    def named(target: Any) -> str | list[str]:
        return list(compress(labels, target)) if target.ndim else labels[target]

    changed = np.flatnonzero((old.flags[1] != new.flags[1]).any(axis=1))
    moved = np.abs(new.probabilities - old.probabilities)[changed].sum(axis=1)
    changed = changed[np.argsort(-moved, kind="stable")]
    kinds = {"now right": new.right, "now wrong": old.right, "still wrong": ~old.right & ~new.right}
    members = {kind: changed[mask[changed]] for kind, mask in kinds.items()}
    kind_of = {row: kind for kind, own in members.items() for row in own[:examples].tolist()}
    chosen = sorted(kind_of)
    texts = dict(zip(chosen, stored.texts(rows.ids[chosen]), strict=True))
    listed = [
        {
            "text": texts[row],
            "origin": rows.origin(int(rows.ids[row])),
            "label": named(old.truth[row]),
            "before": named(old.predicted[row]),
            "after": named(new.predicted[row]),
            "change": kind_of[row],
        }
        for row in filter(kind_of.__contains__, changed.tolist())
    ]
    return {"changes": {kind: len(own) for kind, own in members.items()}, "changed": listed}
