"""The rows that the report shows in detail: what they answered, and for which texts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sentiment_lab.analysis.leaderboard.answers import predictions_of
from sentiment_lab.analysis.leaderboard.board import Block, Row, assignments
from sentiment_lab.pages.plots import COLOURS, GREY, Series
from sentiment_lab.runs.predictions import read_texts
from sentiment_lab.runs.rows import read_slices
from sentiment_lab.runs.run import Run
from sentiment_lab.runs.selection import best_seeds_first
from sentiment_lab.scoring.predictions import Predictions, pooled


@dataclass(frozen=True)
class Subject:
    """A row that the page shows in detail, by its best seed on validation."""

    row: Row
    folds: list[Run]
    answers: Predictions
    consensus: NDArray[Any]  # the mean probabilities of all seeds, on validation and then test


class Study:
    """A block's first rows, on test if all of them were scored on it and else on validation."""

    def __init__(self, block: Block, most: int) -> None:
        rows = block.rows[: min(most, len(COLOURS))]
        if any(row is block.chosen_row for row in block.rows[len(rows) :]):
            rows[-1] = block.chosen_row  # a recipe's result, wherever it ranks
        # The position of the model that `predict` takes, on which the lists of examples open.
        self.chosen = next((at for at, row in enumerate(rows) if row is block.chosen_row), 0)
        self.labels = block.record.labels
        self.split = "test" if all(row.test for row in rows) else "val"
        # Where runs cross-validated by themselves, either split has all the rows.
        splits = (
            ["val", "test"] if self.split == "test" and not block.record.folds else [self.split]
        )
        self.subjects = [_subject(row, block.metric, splits) for row in rows]
        # Validation and then test, with the folds end to end. The subjects' answers are the last.
        by_fold = [_answers(run) for run in self.subjects[0].folds]
        self.held_out = pooled([fold[split] for split in splits for fold in by_fold])
        self.start = len(self.held_out.ids) - len(self.subjects[0].answers.ids)
        # None if the runs were moved away from their stored texts.
        self.texts = _texts([subject.folds for subject in self.subjects], splits)

    def columns(self, folds: list[Run]) -> dict[str, list[str]]:
        """The `dataset.slice_columns` that one seed's runs kept, in the order of the answers."""
        parts = [read_slices(run.folder, _answers(run)[self.split].ids) for run in folds]
        return {
            name: [cell for part in parts for cell in part[name]]
            for name in parts[0]
            if all(name in part for part in parts)
        }

    def lengths(self) -> NDArray[np.int64]:
        """Of each text, in characters, in the order of the subjects' answers."""
        assert self.texts is not None
        return np.array(pc.utf8_length(self.texts["text"][self.start :]).to_pylist())


def series(study: Study | None, row: Row) -> Series:
    """A row's name and colour throughout the page; grey if it is not shown in detail."""
    colours = zip(study.subjects if study else [], COLOURS, strict=False)
    colour = next((own for subject, own in colours if subject.row is row), GREY)
    return Series(f"#{row.rank} {row.title}", colour, " ".join(assignments(row.variant)))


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
