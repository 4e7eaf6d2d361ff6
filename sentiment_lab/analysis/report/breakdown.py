"""The scores on each value of a run's `dataset.slice_columns`."""

from dataclasses import dataclass

from sentiment_lab.analysis.leaderboard.board import Block
from sentiment_lab.analysis.report.subjects import Study
from sentiment_lab.data.grouping import MOST_GROUPS
from sentiment_lab.scoring.slices import Slice, slices

_MOST_LISTED = 40


@dataclass(frozen=True)
class Breakdown:
    """One column's slices."""

    column: str
    values: int  # how many it has
    by_subject: list[list[Slice]]  # empty if those are too many to score

    def listed(self) -> list[tuple[Slice, ...]]:
        """The lines of its table: each value that is worse for any subject, and the largest."""
        lines = list(zip(*self.by_subject, strict=True))
        largest = sorted(lines, key=lambda line: -line[0].rows)[:_MOST_LISTED]
        return [line for line in lines if line in largest or any(each.worse for each in line)]


def breakdowns(block: Block, study: Study) -> list[Breakdown]:
    """For each column that any of the block's runs kept. They all hold out the same rows."""
    columns: dict[str, list[str]] = {}
    keepers = {
        str(named): folds
        for row in block.ranked
        for folds in row.configuration.scored_on(study.split)
        if (named := folds[0].given.get("dataset.slice_columns"))
    }
    for folds in keepers.values():
        columns |= study.columns(folds)
    found = []
    for column, cells in columns.items():
        values = len(set(cells))
        subjects = study.subjects if values <= MOST_GROUPS else []
        scored = [slices(block.metric, [subject.answers], cells) for subject in subjects]
        found.append(Breakdown(column, values, scored))
    return found
