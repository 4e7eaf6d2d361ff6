"""The texts that are worth reading: mistakes, disagreements and likely wrong labels.

The page gets them as data, and templates/examples.js lists those that the reader asks for.
"""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from sentiment_lab.analysis.report.subjects import Study, Subject, series
from sentiment_lab.data.names import as_csv_text
from sentiment_lab.scoring.predictions import Predictions

GOOD_WITHIN = 0.05  # of the best validation accuracy
_BYTES_A_TEXT, _BYTES_AN_ANSWER = 60, 12  # beside the text itself

Positions = NDArray[np.int64]  # among the study's held-out rows


@dataclass(frozen=True)
class _Answers:
    """One model's answers, as `(rows, labels)` each."""

    truth: NDArray[np.bool_]
    given: NDArray[np.bool_]
    probabilities: NDArray[Any]

    @classmethod
    def of(cls, seen: Predictions) -> "_Answers":
        # By columns: NumPy is several times faster across a few labels that way.
        return cls(*map(np.asfortranarray, (*seen.flags, seen.probabilities)))

    @cached_property
    def wrong(self) -> NDArray[np.bool_]:
        return (self.truth != self.given).any(axis=1)

    @cached_property
    def sureness(self) -> NDArray[Any]:
        """Of the likeliest label that it gives."""
        return (self.probabilities * self.given).max(axis=1)

    @cached_property
    def error(self) -> NDArray[Any]:
        """The probability of the likeliest label that it gives wrongly; 0 if there is none."""
        return (self.probabilities * (self.given > self.truth)).max(axis=1)

    def listed(self, rows: Positions) -> list[list[tuple[int, float]]]:
        """For each of these rows, the labels given with their probabilities."""
        found: list[list[tuple[int, float]]] = [[] for _ in rows]
        places, labels = self.given[rows].nonzero()
        probabilities = self.probabilities[rows[places], labels].astype(float).round(4)
        for place, label, p in zip(
            places.tolist(), labels.tolist(), probabilities.tolist(), strict=True
        ):
            found[place].append((label, p))
        return found


def examples(study: Study, most_bytes: int) -> dict[str, Any]:
    """The data of the three lists. If not all texts fit, each list keeps its surest."""
    assert study.texts is not None
    models, start = [_Answers.of(subject.answers) for subject in study.subjects], study.start
    ids = study.subjects[0].answers.ids
    lists: list[Positions] = []

    mistakes = []
    for model in models:
        rows = _surest(model.wrong, model.error, ids)
        kinds = _kinds(model, rows)
        mistakes.append({kind: len(own) for kind, own in kinds.items()})
        lists += [start + own for own in kinds.values()]

    disagreements = {}
    for (first, one), (second, other) in combinations(enumerate(models), 2):
        sureness = np.minimum(one.sureness, other.sureness)
        rows = _surest((one.given != other.given).any(axis=1), sureness, ids)
        right = [int((~model.wrong[rows]).sum()) for model in (one, other)]
        disagreements[f"{first},{second}"] = {"count": len(rows), "right": right}
        lists.append(start + rows)

    consensus, suspects = _suspects(study)
    sizes = np.array(pc.binary_length(study.texts["text"]).to_pylist())
    sizes += _BYTES_A_TEXT + _BYTES_AN_ANSWER * len(models)
    sizes[suspects] *= 2  # they are in the sheet too
    kept = _fitting([suspects, *lists], sizes, most_bytes)
    # Cell by cell, because `take` would import pandas.
    columns = {name: study.texts[name] for name in ("origin", "text")}
    texts = {at: {name: cells[at].as_py() for name, cells in columns.items()} for at in kept}
    for at, text in texts.items():
        text["labels"] = consensus.truth[at].nonzero()[0].tolist()
    answered = np.array([at for at in kept if at >= start], int)
    for at, *answers in zip(
        answered, *(each.listed(answered - start) for each in models), strict=True
    ):
        texts[at]["answers"] = answers
    doubted = suspects[np.isin(suspects, kept)]
    for at, likely in zip(doubted, consensus.listed(doubted), strict=True):
        texts[at]["likely"] = likely
    return {
        "labels": study.labels,
        "models": [series(study, subject.row).name for subject in study.subjects],
        "texts": list(texts.values()),
        "mistakes": mistakes,
        "disagreements": disagreements,
        "suspects": len(suspects),
        "sheet": _sheet(study.labels, [texts[at] for at in doubted]),
    }


def good_subjects(study: Study) -> list[Subject]:
    """Those whose validation accuracy is close to the best."""
    accuracies = [subject.row.recorded("val", "accuracy") or 0 for subject in study.subjects]
    pairs = zip(study.subjects, accuracies, strict=True)
    return [subject for subject, own in pairs if own >= max(accuracies) - GOOD_WITHIN]


def _kinds(model: _Answers, rows: Positions) -> dict[str, Positions]:
    """The mistakes by "label missed,label given instead", where either may be blank for any."""

    def parted(rows: Positions, flags: NDArray[np.bool_]) -> Iterator[tuple[Any, Positions]]:
        own = flags[rows]
        yield "", rows
        yield from ((label, rows[own[:, label]]) for label in np.flatnonzero(own.any(axis=0)))

    missed, instead = model.truth > model.given, model.given > model.truth
    return {
        f"{one},{other}": found
        for one, some in parted(rows, missed)
        for other, found in parted(some, instead)
    }


def _suspects(study: Study) -> tuple[_Answers, Positions]:
    """The good models' joint answers, and the rows to which each of them gives another label."""
    opinions = np.array([subject.consensus for subject in good_subjects(study)])
    truth, mean = study.held_out.flags[0], opinions.mean(axis=0)
    joint = _Answers(truth, opinions.min(axis=0) > 0.5, mean)
    return joint, _surest(joint.error > 0, joint.error, study.held_out.ids)


def _surest(wanted: NDArray[np.bool_], sureness: NDArray[Any], ids: Positions) -> Positions:
    """The wanted rows, the surest first, with each once even if several folds scored it."""
    found = np.flatnonzero(wanted)
    found = found[np.argsort(-sureness[found], kind="stable")]
    return found[np.sort(np.unique(ids[found], return_index=True)[1])]


def _fitting(lists: list[Positions], sizes: NDArray[np.int64], room: int) -> list[int]:
    """Takes from all the lists in turn, so that a rare class's mistakes are not crowded out."""
    turns, kept = np.full(len(sizes), np.inf), []
    for rows in lists:
        turns[rows] = np.minimum(turns[rows], np.arange(len(rows)))
    for at in np.argsort(turns, kind="stable")[: np.isfinite(turns).sum()].tolist():
        if sizes[at] <= room:
            room -= sizes[at]
            kept.append(at)
    return kept


def _sheet(labels: list[str], texts: list[dict[str, Any]]) -> str:
    """The suspects as CSV."""
    sheet = io.StringIO()
    writer = csv.writer(sheet)
    writer.writerow(["origin", "text", "label", "likely", "probability"])
    for text in texts:
        likely, probabilities = zip(*text["likely"], strict=True)
        names = [",".join(labels[at] for at in each) for each in (text["labels"], likely)]
        words = map(as_csv_text, [text["origin"], text["text"], *names])
        writer.writerow([*words, min(probabilities)])
    return sheet.getvalue()
