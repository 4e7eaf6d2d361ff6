"""How a model's training data was read, so that a file of the same shape needs no options."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sentiment_lab.data.readers.columns import Columns


@dataclass(frozen=True)
class InputSchema:
    """The columns and the renaming of labels that training used. It is saved with the model."""

    text: list[str] = field(default_factory=list)  # the columns that are joined into the text
    label: str = ""
    group: str | None = None
    label_map: dict[str, str] = field(default_factory=dict)  # dataset.label_map; "" drops a label
    class_names: dict[str, str] = field(default_factory=dict)  # for a built-in corpus's numbers


def usual(names: Sequence[str], columns: Columns) -> list[str]:
    """Training's columns, if this table has them all. Numbers name no column for sure."""
    found = [columns.lookup(name) for name in names if name and not name.isdecimal()]
    present = [name for name in found if name]
    return present if len(present) == len(names) else []
