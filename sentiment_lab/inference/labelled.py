"""The rows of a labelled file, with their labels matched to a model's."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from sentiment_lab.data.collector import DROPPED, Collector
from sentiment_lab.data.corpus import Split
from sentiment_lab.data.labels import by_key, label_key, order_classes, rename, tidy
from sentiment_lab.data.names import polarity
from sentiment_lab.data.readers.columns import Columns
from sentiment_lab.data.readers.options import Options, listed
from sentiment_lab.data.readers.tables import as_paths, no_rows, read_table
from sentiment_lab.data.roles import Roles, choose_roles, same_columns
from sentiment_lab.data.schema import InputSchema
from sentiment_lab.errors import UserError, suggest
from sentiment_lab.inference.model import Model
from sentiment_lab.terminal import say


def read_labelled(
    model: Model,
    path: Path | Sequence[Path],
    options: Options,
    text: Sequence[str],
    label: str | None,
    label_map: Mapping[str, str],
) -> Split:
    """The usable rows of one file or several, read as training read its own unless told otherwise.

    Targets are positions in the model's labels. "" in `label_map` drops a label's rows.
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
    collector = Collector(options)
    for one in as_paths(path):
        if not (batches := list(read_table(one, options))):
            raise no_rows(one)
        roles = _roles(Columns(batches, str(one), options), schema)
        for batch in batches:
            collector.add(batch, roles)
    examples = collector.finish(partial(_match, model=model, label_map=label_map, options=options))
    rows = examples.rows
    if rows.targets.ndim > 1:
        raise UserError(
            "Some rows have several labels, and this model gives one to each text. "
            + options.advise("To score the others", "multilabel", False)
        )
    for reason, ids in examples.skipped.items():
        places = [*map(rows.origin, ids[:3].tolist()), *(["..."] if len(ids) > 3 else [])]
        reason = "dropped label" if reason == DROPPED else reason
        say(f"Skipped {len(ids):,} ({reason}): {', '.join(places)}")
    positions = np.array([model.labels.index(name) for name in examples.classes])
    return replace(rows, targets=positions[rows.targets])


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


def _match(
    found: Collection[str], model: Model, label_map: Mapping[str, str], options: Options
) -> dict[str, str]:
    """The model's label for each that was found, or "" to drop it."""
    known = {label_key(name): name for name in (*model.labels, "")}
    for target in label_map.values():
        if label_key(target) not in known:
            raise UserError(
                f"{options.flag('label_map')} gives '{target}', which is no label of this model. "
                + suggest(target, model.labels)
            )
    label_map = label_map or _map_of_training(found, model, options)
    mapping = by_key(label_map)
    keys = {label: label_key(rename(label, mapping, {})) for label in found}
    if unknown := {key: tidy(label) for label, key in keys.items() if key not in known}:
        shown = order_classes(list(unknown.values()), "")[:20]
        alike = {polarity(name): name for name in model.labels if polarity(name) is not None}
        example = {**label_map, **{name: alike.get(polarity(name)) for name in shown}}
        raise UserError(
            f"The file has labels that the model does not know: {', '.join(shown)}. "
            f"It knows: {', '.join(model.labels)}. "
            + options.advise(
                "Map each to one of those, or to null to skip it", "label_map", example
            )
        )
    return {label: known[key] for label, key in keys.items()}


def _map_of_training(found: Collection[str], model: Model, options: Options) -> dict[str, str]:
    """How training renamed these labels, if that gives exactly the model's.

    Anything less may be another scale: 0 and 1 of two classes are not 0 and 1 of five.
    """
    label_map, known = by_key(model.schema.label_map), model.schema.class_names
    mapping = {tidy(label): rename(label, label_map, known) for label in sorted(found)}
    if set(map(label_key, filter(None, mapping.values()))) != set(map(label_key, model.labels)):
        return {}
    if changed := {old: new for old, new in mapping.items() if old != new}:
        say(f"Labels as in training: {options.override('label_map', changed)}")
    return mapping
