"""Several tables as one set of labelled rows, each in the split that it came in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sentiment_lab.data.collector import NO_LABEL, Collector, Ints, LabelledRows, Naming
from sentiment_lab.data.labels import HIDDEN
from sentiment_lab.data.partition import SIDES, TRAIN
from sentiment_lab.data.picked import picked_in
from sentiment_lab.data.readers.batch import Batch
from sentiment_lab.data.readers.columns import Columns
from sentiment_lab.data.readers.options import Options, listed
from sentiment_lab.data.readers.tables import no_rows
from sentiment_lab.data.roles import Roles, choose_roles, split_named
from sentiment_lab.errors import UserError
from sentiment_lab.terminal import say

_WITHOUT_IT = "To train without this split, set dataset.path to the training file alone."
_NOWHERE = -1


@dataclass(frozen=True)
class Table:
    """The rows of one file or folder."""

    source: str  # how messages name it
    split: str
    batches: list[Batch]  # emptied as they are used
    replaces: bool = False  # whether earlier tables' rows of this split make way for it


def pool(
    tables: Iterable[Table], options: Options, naming: Naming, positive: str, classes: Sequence[str]
) -> tuple[LabelledRows, Ints, Roles]:
    """All usable rows, the split that each came in, and the first labelled table's columns."""
    collector = Collector(options)
    first: Roles | None = None
    sides: list[Ints] = []
    sources = {}
    for table in tables:
        roles = _choose(table, options, first)
        first = first if first and (first.label or not roles.label) else roles
        sources[SIDES[table.split]] = table.source
        if table.replaces:
            earlier = np.flatnonzero(np.concatenate(sides) == SIDES[table.split])
            collector.skip(f"replaced by {table.split}_path", earlier)
        start = len(collector.texts)
        table.batches.reverse()
        while table.batches:
            batch = table.batches.pop()
            sides.append(np.where(picked_in(batch), TRAIN, _sides(batch, table.split, roles)))
            collector.add(batch, roles)
        if not roles.label and options.multilabel:  # else a row with none would count as labelled
            collector.skip(NO_LABEL, np.arange(start, len(collector.texts)))
    assert first is not None
    side = np.concatenate(sides)
    collector.skip("no such split", np.flatnonzero(side == _NOWHERE))
    for one in (SIDES["val"], SIDES["test"]):
        hidden = collector.labels_of(side == one) == {HIDDEN}
        if hidden and HIDDEN not in collector.labels_of(side == TRAIN):
            collector.skip(NO_LABEL, np.flatnonzero(side == one))
    examples = collector.finish(naming, positive, classes)
    if len(examples.rows):
        _check_splits(examples, side, sources, first)
    return examples, side[examples.rows.ids], first


def _choose(table: Table, options: Options, first: Roles | None) -> Roles:
    if not table.batches:
        raise no_rows(table.source)
    try:
        roles = choose_roles(Columns(table.batches, table.source, options), first)
    except UserError as error:
        if table.split == "train":
            raise
        raise UserError(f"{error} {_WITHOUT_IT}") from None
    if (
        first
        and first.label
        and roles.label
        and (roles.text, roles.label) != (first.text, first.label)
    ):
        text, label = (", ".join(listed(names)) for names in (roles.text, roles.label))
        say(f"Columns of {table.source}: text = {text}, label = {label}")
    return roles


def _sides(batch: Batch, split: str, roles: Roles) -> Ints:
    if split != "train" or not roles.split:
        return np.full(len(batch), SIDES[split])
    cells = batch.strings(roles.split)
    sides = {cell: SIDES.get(split_named(cell) or "", _NOWHERE) for cell in set(cells)}
    return np.fromiter(map(sides.__getitem__, cells), np.int64, len(cells))


def _check_splits(
    examples: LabelledRows, side: Ints, sources: dict[int, str], roles: Roles
) -> None:
    """A supplied split with no usable row is drawn if it only lacks labels, and else a fault."""
    used, unlabelled = side[examples.rows.ids], side[examples.skipped.get(NO_LABEL, [])]
    for split, one in SIDES.items():
        if one in used:
            continue
        if one == TRAIN:
            remedy = f"Check dataset.split_column (now {roles.split})." if roles.split else ""
            raise UserError(f"No training row of {sources[one]} has a text and a label. {remedy}")
        if rows := np.count_nonzero(unlabelled == one):
            say(
                f"The {rows:,} {split} rows have no labels, or only {HIDDEN}. They count as "
                f"unlabelled, and {split} is drawn from the training rows."
            )
        elif one in sources:
            raise UserError(f"No row of {sources[one]} has a text and a label. {_WITHOUT_IT}")
