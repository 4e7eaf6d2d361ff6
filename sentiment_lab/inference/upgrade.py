"""The migration of a model's manifest from format 1."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from sentiment_lab.data.builtin import BUILTINS
from sentiment_lab.data.readers.cells import as_text
from sentiment_lab.data.schema import InputSchema
from sentiment_lab.runs.record import RECORD_FILE, Record


def upgrade_manifest(manifest: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Today's manifest for the model in `folder`, under which it answers as it did."""
    added = {"metric": "accuracy", "shares": None, "weights": None, "bias": None, "fitted": True}
    return manifest | added | {"schema": asdict(_schema_of(folder.parent))}


def _schema_of(run: Path) -> InputSchema:
    """Format 1 kept it in the record, so a model that was moved without its run has none."""
    if not (run / RECORD_FILE).is_file():
        return InputSchema()
    record = Record.read(run)
    columns, label_map = record.audit.get("columns", {}), record.settings.get("dataset.label_map")
    text, several = (
        columns.get("text", ""),
        isinstance(record.settings.get("dataset.text_column"), list),
    )
    return InputSchema(
        text=text.split(" + ") if several else [text] if text else [],
        label=columns.get("label", ""),
        label_map={as_text(old): as_text(new) for old, new in (label_map or {}).items()},
        class_names=dict(BUILTINS[record.settings.get("dataset.name", "file")].class_names),
    )
