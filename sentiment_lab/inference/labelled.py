"""The rows of a labelled file, with their labels matched to a model's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from sentiment_lab.data.collector import DROPPED, Collector
from sentiment_lab.data.corpus import Split
from sentiment_lab.data.grouping import Grouping
from sentiment_lab.data.picked import unpicked
from sentiment_lab.data.readers.batch import Batch
from sentiment_lab.data.readers.columns import Columns
from sentiment_lab.data.readers.options import Options, listed
from sentiment_lab.data.readers.tables import as_paths, no_rows, read_table
from sentiment_lab.data.roles import Roles, choose_roles, same_columns
from sentiment_lab.data.schema import InputSchema
from sentiment_lab.inference.evaluation import relabelled
from sentiment_lab.inference.model import Model
from sentiment_lab.inference.stored_texts import StoredTexts
from sentiment_lab.terminal import say

_ROWS_TO_JUDGE = 100_000


def read_labelled(
    model: Model,
    path: Path | Sequence[Path],
    options: Options,
    text: Sequence[str],
    label: str | None,
    label_map: Mapping[str, str],
    by: Sequence[str] = (),
) -> tuple[Split, StoredTexts]:
    """The usable rows of one file or several, read as training read its own unless told otherwise.

    Targets are those of the model's task. "" in `label_map` drops a label's rows. Each
    row keeps its group in the columns `by`. The rows come without their texts, which are stored.
    """
    schema = model.schema
    options = replace(
        options,
        labelled=True,
        text_column=text,
        label_column=options.label_column or label,
        label_separator=options.label_separator or schema.label_separator,
        multilabel=schema.multilabel if options.multilabel is None else options.multilabel,
    )
    collector, texts, done = Collector(options, keep_texts=False), StoredTexts(), 0
    for one in as_paths(path):
        batches = read_table(one, options)
        if not (first := _first_rows(batches)):
            raise no_rows(one)
        columns = Columns(first, str(one), options)
        slices = {name: columns.named(Grouping.parse(name).column, "by") for name in by}
        roles = replace(_roles(columns, schema), slices=slices)
        for batch in chain(first, batches):
            collector.add(batch, roles)
            texts.add(np.arange(done, done + len(batch)), batch.texts(roles.text))
            done += len(batch)
    examples = collector.finish(
        partial(schema.match, labels=model.labels, label_map=label_map, options=options)
    )
    rows = replace(examples.rows, keys=texts.copy_keys(examples.rows.ids))
    for reason, ids in examples.skipped.items():
        places = [*map(rows.origin, ids[:3].tolist()), *(["..."] if len(ids) > 3 else [])]
        reason = "dropped label" if reason == DROPPED else reason
        say(f"Skipped {len(ids):,} ({reason}): {', '.join(places)}")
    if len(fair := unpicked(rows)) < len(rows):
        say(f"Skipped {len(rows) - len(fair):,} that suggest picked for being hard.")
        rows = fair
    remedy = options.advise("To score the others", "multilabel", False)
    return relabelled(rows, examples.classes, model.task, remedy), texts


def _first_rows(batches: Iterator[Batch]) -> list[Batch]:
    """Enough to judge the columns by. The others are let go as soon as they are read."""
    first: list[Batch] = []
    while sum(map(len, first)) < _ROWS_TO_JUDGE and (batch := next(batches, None)):
        first.append(batch)
    return first


def _roles(columns: Columns, schema: InputSchema) -> Roles:
    """The columns that the user named, else training's if they are there, else those found."""
    given = columns.options
    where = schema.where if same_columns(list(schema.where), columns) else {}
    columns.options = replace(
        given,
        text_column=given.text_column or same_columns(schema.text, columns),
        label_column=given.label_column or same_columns(listed(schema.label), columns),
        where=where if given.where is None else given.where,
    )
    roles = choose_roles(columns)
    say(f"Columns: text = {', '.join(roles.text)}, label = {', '.join(listed(roles.label))}")
    if where and given.where is None:
        say(f"Rows as in training: {given.override('where', where)}")
    return roles
