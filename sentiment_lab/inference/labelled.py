"""The rows of a labelled file, with their labels matched to a model's."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sentiment_lab.data.collector import Collector, LabelledRows, Roles
from sentiment_lab.data.corpus import Split
from sentiment_lab.data.labels import label_key
from sentiment_lab.data.names import polarity
from sentiment_lab.data.readers.batch import Options
from sentiment_lab.data.readers.columns import Columns
from sentiment_lab.data.readers.tables import read_table
from sentiment_lab.data.schema import InputSchema, usual
from sentiment_lab.errors import UserError, suggest
from sentiment_lab.inference.model import Model
from sentiment_lab.terminal import say

_DROPPED = -1


def read_labelled(
    model: Model,
    path: Path,
    options: Options,
    text: Sequence[str],
    label: str | None,
    label_map: Mapping[str, str],
) -> Split:
    """Targets are positions in the model's labels. "" in `label_map` drops a label's rows."""
    schema = model.schema
    examples = _read(path, options, text, label, schema)
    rows = examples.rows
    label_map = label_map or _map_of_training(examples.classes, model.labels, schema)
    truth = np.array(_match(examples.classes, model.labels, label_map))[rows.targets]
    kept = np.flatnonzero(truth != _DROPPED)
    for reason, ids in (examples.skipped | {"dropped label": rows.ids[truth == _DROPPED]}).items():
        if len(ids):
            places = ", ".join(map(rows.origin, ids[:3].tolist())) + ", ..." * (len(ids) > 3)
            say(f"Skipped {len(ids):,} ({reason}): {places}")
    if not len(kept):
        raise UserError("--label-map drops every row. Map some labels to the model's.")
    return replace(rows, targets=truth).take(kept)


def _read(
    path: Path, options: Options, text: Sequence[str], label: str | None, schema: InputSchema
) -> LabelledRows:
    batches = list(read_table(path, options))
    if not batches:
        raise UserError(f"{path} holds no rows. Check that it is the right one.")
    columns = Columns(batches, str(path), options)
    label = label or next(iter(usual([schema.label], columns)), None)
    label = label and columns.label(label)
    text = columns.text(text or usual(schema.text, columns), taken=[label or ""])
    roles = Roles(text, columns.label(label, taken=text))
    say(f"Columns: text = {' + '.join(roles.text)}, label = {roles.label}")
    collector = Collector()
    try:
        for batch in batches:
            collector.add(batch, roles)
        return collector.finish({}, {}, "")
    except UserError as error:  # it names training's settings, which are options here
        message = re.sub(r"dataset\.(\w+_\w+)", lambda key: options.flag(key[1]), str(error))
        raise UserError(message) from None


def _map_of_training(
    found: Sequence[str], labels: Sequence[str], schema: InputSchema
) -> dict[str, str]:
    """How training renamed these labels, if that gives exactly the model's.

    Anything less may be another scale: 0 and 1 of two classes are not 0 and 1 of five.
    """
    known = schema.class_names
    renamed = {label_key(old): new for old, new in schema.label_map.items()}
    mapping = {}
    for label in found:
        name = known.get(label_key(label), label)
        mapping[label] = renamed.get(label_key(label), renamed.get(label_key(name), name))
    if set(map(label_key, filter(None, mapping.values()))) != set(map(label_key, labels)):
        return {}
    if changed := {old: new for old, new in mapping.items() if old != new}:
        say(f"Labels as in training: {_spelled(changed)}")
    return mapping


def _match(found: Sequence[str], labels: Sequence[str], label_map: Mapping[str, str]) -> list[int]:
    """The model's number for each label that was found."""
    numbers = {label_key(name): number for number, name in enumerate(labels)} | {"": _DROPPED}
    for target in label_map.values():
        if label_key(target) not in numbers:
            raise UserError(
                f"--label-map gives '{target}', which is no label of this model. "
                + suggest(target, labels)
            )
    mapping = {label_key(old): label_key(new) for old, new in label_map.items()}
    keys = [mapping.get(key, key) for key in map(label_key, found)]
    if unknown := [name for name, key in zip(found, keys, strict=True) if key not in numbers][:20]:
        alike = {polarity(name): name for name in labels if polarity(name) is not None}
        example = {**label_map, **{name: alike.get(polarity(name), "LABEL") for name in unknown}}
        raise UserError(
            f"The file has labels that the model does not know: {', '.join(unknown)}. "
            f"It knows: {', '.join(labels)}. Map each to one of those, or to null to skip its "
            f"rows: --label-map={shlex.quote(_spelled(example))}"
        )
    return [numbers[key] for key in keys]


def _spelled(label_map: Mapping[str, str]) -> str:
    return ",".join(f"{old}:{new or 'null'}" for old, new in label_map.items())
