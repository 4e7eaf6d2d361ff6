"""How a model's training data was read, so that a file of the same shape needs no options."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sentiment_lab.data.readers.batch import as_text
from sentiment_lab.data.readers.columns import Columns
from sentiment_lab.inference.model import Model
from sentiment_lab.runs.record import RECORD_FILE, Record


@dataclass(frozen=True)
class InputSchema:
    corpus: str = "file"
    text: Sequence[str] = ()
    label: str = ""
    label_map: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, model: Model) -> "InputSchema":
        """A model that was moved without its run has none."""
        if model.folder is None or not (model.folder.parent / RECORD_FILE).is_file():
            return cls()
        record = Record.read(model.folder.parent)
        columns = record.audit.get("columns", {})
        label_map = record.settings.get("dataset.label_map") or {}
        return cls(
            record.settings.get("dataset.name", "file"),
            columns.get("text", "").split(" + "),
            columns.get("label", ""),
            {as_text(old): as_text(new) for old, new in label_map.items()},
        )


def usual(names: Sequence[str], columns: Columns) -> list[str]:
    """Training's columns, if this table has them all. Numbers name no column for sure."""
    found = [columns.lookup(name) for name in names if name and not name.isdecimal()]
    present = [name for name in found if name]
    return present if len(present) == len(names) else []
