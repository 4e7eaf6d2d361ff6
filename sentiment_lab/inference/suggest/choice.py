"""Which rows go on a sheet: some at random, and the others where the model is least sure."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.duplicates import copy_keys, first_equal, has_copy_among
from sentiment_lab.data.names import PICKED, RANDOM
from sentiment_lab.data.picked import picked_in
from sentiment_lab.data.readers.batch import Batch
from sentiment_lab.data.readers.cells import is_missing
from sentiment_lab.inference.inputs import Input
from sentiment_lab.inference.model import Model
from sentiment_lab.inference.suggest.variety import varied
from sentiment_lab.terminal import progress

_RANDOM_SHARE = 0.2
# Until a run has this many rows to be scored on, up to this share of a sheet makes up for them.
_ROWS_TO_SCORE, _LARGEST_RANDOM_SHARE = 30, 0.6
_SHORTLIST = 15  # uncertain texts for each one that is picked from among them


class Row(NamedTuple):
    """A row of the input that may go on the sheet."""

    rank: float  # the lower, the more it is wanted
    text: str
    cells: dict[str, Any]
    kind: str  # PICKED or RANDOM


def random_rows(count: int, scorable: int | None) -> int:
    """How many rows of a sheet to draw at random, if the run has so many that were not picked."""
    lacking = 0 if scorable is None else _ROWS_TO_SCORE - scorable
    return max(round(_RANDOM_SHARE * count), min(lacking, ceil(_LARGEST_RANDOM_SHARE * count)))


def choose(
    model: Model, source: Input, labelled: NDArray[np.int64], count: int, random: int
) -> list[Row]:
    """Up to `count` rows, `random` of them drawn at random and spread evenly among the others.

    None is a near-copy of another, or of a text among the `text_hashes` in `labelled`.
    """
    drawn, uncertain = _Shortlist(RANDOM, random), _Shortlist(PICKED, _SHORTLIST * (count - random))
    uncertain.size += random  # those may turn out to be drawn as well
    chance, labelled = np.random.default_rng(0), np.sort(labelled)
    with progress(total=source.rows, desc="Reading", unit=" texts", unit_scale=True) as bar:
        for batch in source.batches:
            texts, lots = batch.texts(source.text), chance.random(len(batch))
            free = ~has_copy_among(texts, labelled) & ~np.array(list(map(is_missing, texts)))
            free[list(batch.faults)] = False
            # What an earlier sheet picked is no fair sample, however it is drawn now.
            drawn.offer(batch, texts, np.where(free & ~picked_in(batch), lots, np.inf))
            ranks = np.full(len(batch), np.inf)
            ranks[free] = _margins(model, list(compress(texts, free))) + 1e-9 * lots[free]
            uncertain.offer(batch, texts, ranks)
            bar.update(len(batch))
    return _interleaved(*_without_copies(model, drawn.rows, uncertain.rows, count))


@dataclass
class _Shortlist:
    """The rows of lowest rank so far, without near-copies."""

    kind: str
    size: int
    rows: list[Row] = field(default_factory=list)

    def offer(self, batch: Batch, texts: Sequence[str], ranks: NDArray[Any]) -> None:
        """Consider a batch's rows. Those of infinite rank are never taken."""
        worst = self.rows[-1].rank if self.rows and len(self.rows) == self.size else np.inf
        if not self.size or not (better := np.flatnonzero(ranks < worst).tolist()):
            return
        some = batch.take(better)
        cells = zip(*map(some.values, some.columns), strict=True)
        rows = [
            Row(ranks[row], texts[row], dict(zip(some.columns, own, strict=True)), self.kind)
            for row, own in zip(better, cells, strict=True)
        ]
        self.rows = _distinct(sorted(self.rows + rows, key=lambda row: row.rank))[: self.size]


def _margins(model: Model, texts: list[str]) -> NDArray[np.float64]:
    """How far each text's answer leads the next best, from 0 to 1, as the model decides."""
    numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
    margins = model.task.margins(model.probabilities(list(numbers)))
    return margins[list(map(numbers.__getitem__, texts))]


def _without_copies(
    model: Model, drawn: list[Row], uncertain: list[Row], count: int
) -> tuple[list[Row], list[Row]]:
    """The drawn rows, and varied ones of the uncertain that are no copies of those."""
    uncertain = [row for row in _distinct(drawn + uncertain) if row.kind == PICKED]
    worth = np.array([1 - row.rank for row in uncertain]) ** 2
    first = varied(model.classifier, [row.text for row in uncertain], worth, count - len(drawn))
    taken = set(first)
    waiting = [uncertain[at] for at in first]
    waiting += [row for at, row in enumerate(uncertain) if at not in taken]
    # What passed for a template among many texts may be a near-copy among these few.
    sheet = drawn
    while True:
        room = count - len(sheet)
        tried, waiting = sheet + waiting[:room], waiting[room:]
        if len(sheet := _distinct(tried)) == len(tried):
            return [r for r in sheet if r.kind == RANDOM], [r for r in sheet if r.kind == PICKED]


def _distinct(rows: list[Row]) -> list[Row]:
    """The first of each set of near-copies."""
    firsts = first_equal(copy_keys([row.text for row in rows]))
    return list(compress(rows, firsts == np.arange(len(rows))))


def _interleaved(*kinds: list[Row]) -> list[Row]:
    """So that a sheet of which only the top is filled in has its share of each kind."""
    placed = [(at / len(rows), row) for rows in kinds for at, row in enumerate(rows)]
    return [row for _, row in sorted(placed, key=lambda pair: pair[0])]
