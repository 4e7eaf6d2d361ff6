"""What the best rows answered, and the texts that are worth reading because of it."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sentiment_lab.analysis.leaderboard.answers import predictions_of
from sentiment_lab.analysis.leaderboard.board import Block, Row
from sentiment_lab.runs.predictions import read_texts
from sentiment_lab.runs.run import Run
from sentiment_lab.runs.selection import best_seeds_first
from sentiment_lab.scoring.predictions import Predictions, pooled

MOST_EXAMPLES = 10
MOST_SUSPECTS = 20
GOOD_WITHIN = 0.05  # of the best validation accuracy
_MOST_CHARACTERS = 400


@dataclass(frozen=True)
class Subject:
    """A row that the page shows in detail, by its best seed on validation."""

    row: Row
    folds: list[Run]
    answers: Predictions
    consensus: NDArray[Any]  # the mean probabilities of all seeds, on validation and then test


@dataclass(frozen=True)
class Example:
    """A text with its place in the source, its label and what the models made of it."""

    origin: str
    text: str
    label: str
    guesses: list[tuple[str, float]]  # a label and its probability, per model


@dataclass(frozen=True)
class Disagreement:
    """The texts to which two models give different labels."""

    count: int
    right: list[int]  # how often each of the two models is
    examples: list[Example]


class ErrorAnalysis:
    """A block's first rows, on test if all of them were scored on it and else on validation."""

    def __init__(self, block: Block, most: int) -> None:
        rows = block.rows[:most]
        self.labels = block.record.labels
        self.split = "test" if all(row.test for row in rows) else "val"
        # Where runs cross-validated by themselves, either split has all the rows.
        splits = (
            ["val", "test"] if self.split == "test" and not block.record.folds else [self.split]
        )
        self.subjects = [_subject(row, block.metric, splits) for row in rows]
        # Everything is by position in validation and then test, with the folds end to end.
        folds = self.subjects[0].folds
        by_fold = [_answers(run) for run in folds]
        self._all = pooled([fold[split] for split in splits for fold in by_fold])
        self._start = len(self._all.ids) - len(self.subjects[0].answers.ids)
        self._texts = _texts([subject.folds for subject in self.subjects], splits)

    @property
    def has_texts(self) -> bool:
        """False if the runs were moved away from their stored texts."""
        return self._texts is not None

    def lengths(self) -> NDArray[np.int64]:
        """Of each text, in characters, in the order of the subjects' answers."""
        assert self._texts is not None
        return np.array(pc.utf8_length(self._texts["text"][self._start :]).to_pylist())

    def mistakes(self, subject: Subject) -> list[Example]:
        """Its wrong answers, the surest first."""
        seen = subject.answers
        return self._examples(seen.predicted != seen.truth, [seen])

    def disagreements(self) -> dict[tuple[int, int], Disagreement]:
        """By the positions of two subjects."""
        found = {}
        for first, second in combinations(range(len(self.subjects)), 2):
            pair = [self.subjects[first].answers, self.subjects[second].answers]
            differ = pair[0].predicted != pair[1].predicted
            right = [int((differ & (seen.predicted == seen.truth)).sum()) for seen in pair]
            found[first, second] = Disagreement(differ.sum(), right, self._examples(differ, pair))
        return found

    def good_subjects(self) -> list[Subject]:
        """Those whose validation accuracy is close to the best."""
        accuracies = [subject.row.recorded("val", "accuracy") or 0 for subject in self.subjects]
        pairs = zip(self.subjects, accuracies, strict=True)
        return [subject for subject, own in pairs if own >= max(accuracies) - GOOD_WITHIN]

    def suspects(self) -> list[Example]:
        """Texts to which every good model gives one other label, the surest first."""
        opinions = np.array([subject.consensus for subject in self.good_subjects()])
        mean = opinions.mean(axis=0)
        guess, sureness = mean.argmax(axis=1), mean.max(axis=1)
        doubted = (guess != self._all.truth) & (opinions.min(axis=0).max(axis=1) > 0.5)
        return [
            self._example(at, [(guess[at], sureness[at])])
            for at in _surest(doubted, sureness, self._all.ids, MOST_SUSPECTS)
        ]

    def _examples(self, wanted: NDArray[np.bool_], models: list[Predictions]) -> list[Example]:
        rows = np.arange(len(wanted))
        sure = np.array([seen.probabilities[rows, seen.predicted] for seen in models])
        return [
            self._example(
                self._start + at,
                [(seen.predicted[at], p) for seen, p in zip(models, sure[:, at], strict=True)],
            )
            for at in _surest(wanted, sure.min(axis=0), models[0].ids, MOST_EXAMPLES)
        ]

    def _example(self, at: int, guesses: list[tuple[int, float]]) -> Example:
        assert self._texts is not None
        text = self._texts["text"][at].as_py()
        return Example(
            origin=self._texts["origin"][at].as_py(),
            text=f"{text[:_MOST_CHARACTERS]}…" if len(text) > _MOST_CHARACTERS else text,
            label=self.labels[self._all.truth[at]],
            guesses=[(self.labels[label], float(p)) for label, p in guesses],
        )


def _subject(row: Row, metric: str, splits: list[str]) -> Subject:
    seeds = best_seeds_first(row.configuration.scored_on(splits[-1]), metric)
    answers = [[_answers(run) for run in folds] for folds in seeds]
    probabilities = [
        np.concatenate([fold[split].probabilities for split in splits for fold in folds])
        for folds in answers
    ]
    best = pooled([fold[splits[-1]] for fold in answers[0]])
    return Subject(row, seeds[0], best, np.mean(probabilities, axis=0))


def _answers(run: Run) -> dict[str, Predictions]:
    """By split. Of a run that cross-validated by itself, one answer for each row, by rising id."""
    splits = predictions_of(run)
    if not run.record.folds:
        return splits
    return {
        name: part.take(np.unique(part.ids, return_index=True)[1]) for name, part in splits.items()
    }


def _texts(candidates: list[list[Run]], splits: list[str]) -> pa.Table | None:
    """From the first candidate that was not moved away from its texts."""
    for folds in candidates:
        try:
            parts = [_stored_texts(run, split) for split in splits for run in folds]
        except (OSError, pa.ArrowException):
            continue
        if None not in parts:
            return pa.concat_tables(parts)
    return None


def _stored_texts(run: Run, split: str) -> pa.Table | None:
    """In the order of `_answers`."""
    texts = read_texts(run.folder, run.record.fingerprints[split])
    if texts is None:
        return None
    if run.record.folds:
        texts = texts.take(pc.sort_indices(texts["id"]))
    return texts.select(["origin", "text"])  # those of format 1 have no id


def _surest(
    wanted: NDArray[np.bool_], sureness: NDArray[Any], ids: NDArray[np.int64], most: int
) -> list[int]:
    """Positions, with each example once even if several folds scored it."""
    found = np.flatnonzero(wanted)
    found = found[np.argsort(-sureness[found], kind="stable")]
    firsts = np.sort(np.unique(ids[found], return_index=True)[1])
    return found[firsts[:most]].tolist()
