"""The texts that are worth reading: mistakes, disagreements and likely wrong labels.

The page gets them as data, and templates/examples.js lists those that the reader asks for.
"""

import csv
import io
from dataclasses import dataclass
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
        return cls(*seen.flags, seen.probabilities)

    @property
    def wrong(self) -> NDArray[np.bool_]:
        return (self.truth != self.given).any(axis=1)

    def sureness(self, of: NDArray[np.bool_]) -> NDArray[Any]:
        return (self.probabilities * of).max(axis=1)

    def answer(self, at: int) -> list[tuple[int, float]]:
        labels = np.flatnonzero(self.given[at]).tolist()
        return [(label, round(float(self.probabilities[at, label]), 4)) for label in labels]


def examples(study: Study, most_bytes: int) -> dict[str, Any]:
    """The data of the three lists. If not all texts fit, each list keeps its surest."""
    assert study.texts is not None
    models, start = [_Answers.of(subject.answers) for subject in study.subjects], study.start
    ids = study.subjects[0].answers.ids
    lists: list[Positions] = []

    mistakes = []
    for model in models:
        rows = _surest(model.wrong, model.sureness(model.given & ~model.truth), ids)
        kinds = _kinds(model, rows)
        mistakes.append({kind: len(own) for kind, own in kinds.items()})
        lists += [start + np.array(own, int) for own in kinds.values()]

    disagreements = {}
    for (first, one), (second, other) in combinations(enumerate(models), 2):
        sureness = np.minimum(one.sureness(one.given), other.sureness(other.given))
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
        text["labels"] = np.flatnonzero(consensus.truth[at]).tolist()
        if at >= start:
            text["answers"] = [model.answer(at - start) for model in models]
    doubted = [at for at in suspects.tolist() if at in texts]
    for at in doubted:
        texts[at]["likely"] = consensus.answer(at)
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


def _kinds(model: _Answers, rows: Positions) -> dict[str, list[int]]:
    """The mistakes by "label missed,label given instead", where either may be blank for any."""
    kinds: dict[str, list[int]] = {}
    for row in rows.tolist():
        truth, given = model.truth[row], model.given[row]
        for missed in ("", *np.flatnonzero(truth > given)):
            for instead in ("", *np.flatnonzero(given > truth)):
                kinds.setdefault(f"{missed},{instead}", []).append(row)
    return kinds


def _suspects(study: Study) -> tuple[_Answers, Positions]:
    """The good models' joint answers, and the rows to which each of them gives another label."""
    opinions = np.array([subject.consensus for subject in good_subjects(study)])
    truth, mean = study.held_out.flags[0], opinions.mean(axis=0)
    joint = _Answers(truth, opinions.min(axis=0) > 0.5, mean)
    sureness = joint.sureness(joint.given & ~truth)
    return joint, _surest(sureness > 0, sureness, study.held_out.ids)


def _surest(wanted: NDArray[np.bool_], sureness: NDArray[Any], ids: Positions) -> Positions:
    """The wanted rows, the surest first, with each once even if several folds scored it."""
    found = np.flatnonzero(wanted)
    found = found[np.argsort(-sureness[found], kind="stable")]
    return found[np.sort(np.unique(ids[found], return_index=True)[1])]


def _fitting(lists: list[Positions], sizes: NDArray[np.int64], room: int) -> list[int]:
    """Takes from all the lists in turn, so that a rare class's mistakes are not crowded out."""
    turns = np.concatenate([np.arange(len(rows)) for rows in lists])
    kept = []
    for at in dict.fromkeys(np.concatenate(lists)[np.argsort(turns, kind="stable")].tolist()):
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
