"""What each column of a table is used for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.grouping import Grouping
from sentiment_lab.data.labels import label_key
from sentiment_lab.data.names import SPLIT_NAMES, SUGGESTED, column_key, is_label_name
from sentiment_lab.data.readers.batch import Batch
from sentiment_lab.data.readers.cells import labels_in
from sentiment_lab.data.readers.columns import Columns
from sentiment_lab.data.readers.options import NONE, listed
from sentiment_lab.errors import UserError

SHEET_TEXT, SHEET_LABEL = "text", "label"  # a sheet's columns, if the run's own have no names

# What labelling tools write beside a label that someone has checked.
_ACCEPTED = {"accept", "accepted"}
_VERDICTS = _ACCEPTED | {"reject", "rejected", "ignore", "ignored"}


@dataclass(frozen=True)
class Roles:
    """The columns of one table that are used."""

    text: list[str]
    label: str | list[str]  # a list names columns of 0 and 1; "" if the table has no labels
    group: str | None = None
    split: str | None = None
    where: dict[str, list[str]] = field(default_factory=dict)
    columns: Sequence[str] = ()  # all that the table has
    slices: Mapping[str, str] = field(default_factory=dict)  # for each of dataset.slice_columns


def choose_roles(columns: Columns, first: Roles | None = None) -> Roles:
    """The columns to use: those named, else those found. A later table follows the `first`."""
    options = columns.options
    text, label, group = options.text_column, options.label_column, options.group_column
    if is_sheet := SUGGESTED in columns.names:  # it has a label, and the settings may not fit it
        text = same_columns(text, columns) or same_columns([SHEET_TEXT], columns)
        label = same_columns(listed(label), columns) or same_columns([SHEET_LABEL], columns)
    if first:
        text = same_columns(first.text, columns) or text
        label = same_columns(listed(first.label), columns) or label
    if group:
        group = columns.lookup(group) if first else columns.named(group, "group_column")
    elif columns.names == ["file", "text", "label", "film", "rating"]:  # IMDB's layout
        group = "film"
    where = choose_where(columns, required=not first)
    split = _split_column(columns, required=not first)
    taken = [*listed(group), *listed(split), SUGGESTED]
    unlabelled = label == NONE or (first is not None and _lacks_label(columns, first))
    label = columns.label(label) if label and not unlabelled else ""
    text = columns.text(text, taken=[*taken, *listed(label)])
    if not label and not unlabelled:
        fixed = [name for name in where if len(where[name]) == 1]  # one value is left in each
        label = _find_label(columns, [*taken, *text, *fixed])
    if both := [name for name in listed(label) if name in text]:
        raise UserError(
            f"The column '{both[0]}' cannot be both text and label. "
            f"Change {options.flag('text_column')} or {options.flag('label_column')}."
        )
    if is_sheet:  # nobody has filled in a labelling tool's columns
        where = {name: [*values, ""] for name, values in where.items()}
    roles = Roles(text, label, group, split, where, columns.names, _slices(columns, first))
    _check_verdicts(columns, roles)
    return roles


def same_columns(names: Sequence[str], columns: Columns) -> list[str]:
    """Another table's columns, if this one has them all. Numbers name no column for sure."""
    found = [columns.lookup(name) for name in names if name and not name.isdecimal()]
    present = [name for name in found if name]
    return present if len(present) == len(names) else []


def choose_where(columns: Columns, required: bool = True) -> dict[str, list[str]]:
    """The setting `where`, under this table's own names for the columns."""
    where = {}
    for name, values in (columns.options.where or {}).items():
        if found := columns.named(name, "where") if required else columns.lookup(name):
            where[found] = values
    return where


def matching(batch: Batch, where: Mapping[str, list[str]]) -> NDArray[np.bool_]:
    """For each row, whether every column of `where` holds one of its values."""
    kept = np.ones(len(batch), bool)
    for name, values in where.items():
        wanted, cells = set(map(label_key, values)), batch.strings(name)
        fits = {
            cell: not wanted.isdisjoint(map(label_key, labels_in(cell) or [""]))
            for cell in set(cells)
        }
        kept &= np.fromiter(map(fits.__getitem__, cells), bool, len(cells))
    return kept


def split_named(cell: str) -> str | None:
    """The split that a cell of the split column names, if any. A blank one trains."""
    return SPLIT_NAMES.get(column_key(cell) or "train")


def _find_label(columns: Columns, taken: list[str]) -> str | list[str]:
    """If the classes are known, only a column that holds them or is called the label will do."""
    if not (known := columns.options.known_labels):
        return columns.label(taken=taken)

    def holds_classes(name: str) -> bool:
        cells = columns.filled(name)
        return sum(label_key(cell) in known for cell in cells) > len(cells) / 2

    free = [name for name in columns.cells if name not in taken]
    found = list(filter(holds_classes, free)) or list(filter(is_label_name, free))
    if len(found) < 2:
        return "".join(found)
    return columns.label(taken=[name for name in columns.cells if name not in found])


def _lacks_label(columns: Columns, first: Roles) -> bool:
    """Whether this is the first table without its labels, as a competition's test file is."""
    label = listed(first.label)
    others = set(first.columns) - {name.partition(".")[0] for name in label}
    return bool(first.label) and not label[0].isdecimal() and set(columns.names) <= others


def _split_column(columns: Columns, required: bool) -> str | None:
    wanted = columns.options.split_column
    if wanted == NONE:
        return None
    if wanted:
        return columns.named(wanted, "split_column") if required else columns.lookup(wanted)
    if name := columns.lookup("split"):
        cells = set(columns.all_cells(name)) - {name}  # joined files repeat their header
        found = set(map(split_named, cells))
        if None not in found and "train" in found and any(cells):
            return name
    return None


def _slices(columns: Columns, first: Roles | None) -> dict[str, str]:
    """The column behind each entry, such as `created:week`. A later table need not have it."""
    if first:
        return {entry: columns.lookup(name) or name for entry, name in first.slices.items()}
    entries = columns.options.slice_columns
    return {each: columns.named(Grouping.parse(each).column, "slice_columns") for each in entries}


def _holds_verdicts(columns: Columns, name: str) -> bool:
    values = {cell.casefold() for cell in columns.cells.get(name, []) if cell}
    return bool(values) and values <= _VERDICTS


def _check_verdicts(columns: Columns, roles: Roles) -> None:
    """Ask before learning labels that another column says were rejected."""
    for name in columns.names:
        if name in (*listed(roles.label), *roles.where) or not _holds_verdicts(columns, name):
            continue
        found = sorted({cell.strip().casefold() for cell in columns.all_cells(name)} & _VERDICTS)
        if set(found) - _ACCEPTED:
            accepted = next((each for each in found if each in _ACCEPTED), "accept")
            advise = columns.options.advise
            if isinstance(roles.label, str) and len(set(columns.filled(roles.label))) == 1:
                ignored = dict.fromkeys(each for each in found if each.startswith("ignore"))
                raise UserError(
                    f"Every row of {columns.source} has the same label, and the column '{name}' "
                    "says whether it applies. "
                    + advise("To learn that", "label_column", name)
                    + (
                        advise("\nAnd skip the ignored rows", "label_map", ignored)
                        if ignored
                        else ""
                    )
                )
            raise UserError(
                f"The column '{name}' of {columns.source} says {', '.join(found)}, so some labels "
                "seem to have been turned down. "
                + advise("Keep the accepted rows", "where", {**roles.where, name: accepted})
                + advise("\nOr keep all", "where", {**roles.where, name: found})
            )
