"""From a stream of texts to their summary, in memory that does not grow with them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.duplicates import has_copy_among
from sentiment_lab.data.grouping import Grouping, check_groups
from sentiment_lab.data.readers.columns import Columns
from sentiment_lab.data.readers.options import Options
from sentiment_lab.data.wording import bare_and_stems
from sentiment_lab.errors import UserError
from sentiment_lab.inference.inputs import Input
from sentiment_lab.inference.model import Model
from sentiment_lab.inference.summary.groups import Summary, Values
from sentiment_lab.inference.summary.mistakes import Mistakes
from sentiment_lab.inference.summary.names import leans
from sentiment_lab.inference.summary.phrases import Sample
from sentiment_lab.inference.summary.tally import Tally
from sentiment_lab.terminal import progress, say


def summarize(model: Model, source: Input, by: Sequence[str] = ()) -> Summary:
    """Label the texts a batch at a time, in the groups of the columns `by`."""
    task, mistakes, groupings = model.task, Mistakes.of(model), _groupings(source, by)
    sample, numbers, tallies = Sample(len(model.labels)), dict[Values, int](), dict[Values, Tally]()
    for texts, values in _batches(source, groupings):
        groups = np.array([numbers.setdefault(own, len(numbers)) for own in values])
        check_groups(len(numbers), by)
        keys = np.array(list(map(crc32, bare_and_stems(texts)[0])))
        probabilities = task.probabilities(model.logits(texts))
        labels = task.distributions(task.decide(probabilities))
        seen, trusted = np.zeros(len(texts), bool), probabilities.copy()
        if mistakes and mistakes.learned is not None:
            seen = has_copy_among(texts, mistakes.learned)
            trusted[seen] = mistakes.usual(labels[seen])
        for rows in _positions(groups):
            tally = Tally.of(
                keys[rows], seen[rows], labels[rows], probabilities[rows], trusted[rows]
            )
            own = values[rows[0]]
            tallies[own] = tallies[own] + tally if own in tallies else tally
        sample.add(texts, keys, groups, labels)
    if not tallies:
        raise UserError("Every text is blank. Name the column of texts with --text-column.")
    names = _discount_names(model, sample, tallies) if mistakes else []
    typical = sample.typical()
    phrases = {
        own: [typical.get((number, label), []) for label in range(len(model.labels))]
        for own, number in numbers.items()
    }
    return Summary(model.labels, groupings, mistakes, tallies, phrases, names)


def _discount_names(model: Model, sample: Sample, tallies: dict[Values, Tally]) -> list[str]:
    """Give every group's tally the mean lean of all groups' names, and return those names."""
    groups, labels = np.divmod(sample.cells, sample.labels)
    counts = np.array([tally.counts for tally in tallies.values()])
    weights = counts[groups, labels] / np.bincount(sample.cells)[sample.cells]
    texts, found, names = sample.texts.tolist(), np.zeros(counts.shape), set[str]()
    for column in np.array(list(tallies), object).T:
        earlier = names.copy()  # two columns may tell the same
        for value, own, lean in leans(model, texts, column[groups], labels, weights):
            if own.isdisjoint(earlier):
                found[column == value] += lean
                names |= own
    # The held-out rows had the names too, so on average the correction expects them.
    found -= np.average(found, axis=0, weights=[tally.rows for tally in tallies.values()])
    for (values, tally), lean in zip(list(tallies.items()), found, strict=True):
        tallies[values] = tally.less(lean)
    return sorted(names)


def _groupings(source: Input, by: Sequence[str]) -> list[Grouping]:
    found: list[Grouping] = []
    for grouping in map(Grouping.parse, by):
        columns = Columns([next(iter(source.batches))], "--input", Options(prefix="--"))
        name = columns.named(grouping.column, "by")
        if name in (each.column for each in found):
            raise UserError(f"--by names the column '{name}' twice. Leave one out.")
        cells = (cell for batch in source.batches for cell in batch.strings(name))
        found.append(replace(grouping, column=name).fit(cells))
    return found


def _batches(source: Input, by: Sequence[Grouping]) -> Iterator[tuple[list[str], list[Values]]]:
    """The texts that are not blank, and their groups."""
    blank = 0
    with progress(total=source.rows, desc="Labelling", unit=" texts", unit_scale=True) as bar:
        for batch in source.batches:
            columns = [grouping.values(batch.strings(grouping.column)) for grouping in by]
            rows = [row for row in zip(batch.texts(source.text), *columns, strict=True) if row[0]]
            blank += len(batch) - len(rows)
            if rows:
                yield [row[0] for row in rows], [row[1:] for row in rows]
            bar.update(len(batch))
    if blank:
        say(f"Rows without a text, left out: {blank:,}")


def _positions(groups: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """Those of each group's rows."""
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
