"""An export as a classifier, so that its folder loads as an ordinary model."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from sentiment_lab.files import read_json, write_json
from sentiment_lab.inference.export.session import GRAPH_FILE, SETTINGS_FILE, Session
from sentiment_lab.inference.model import MANIFEST_FILE, Model, stored_task
from sentiment_lab.models.classifier import Outputs
from sentiment_lab.tasks.task import Task
from sentiment_lab.text.reader import Reader, suffix_of
from sentiment_lab.text.tokenizers import Tokenizer


@dataclass(frozen=True)
class Exported:
    """Runs a graph that holds the calibration already. No Python of the folder is run."""

    session: Session
    task: Task
    parameters: int  # of the original

    @property
    def tokenizer(self) -> Tokenizer:
        """The one by whose words an answer is explained."""
        return self.session.readers[0].tokenizer

    def outputs(self, texts: Sequence[str]) -> Outputs:
        found = self.session.run(texts)[0] if texts else np.empty((0, len(self.task.labels)))
        logits = self.task.logits(found).astype(np.float32)
        return Outputs(logits, np.ones(len(texts), bool))  # the graph answers blank texts itself

    def save(self, folder: Path) -> dict[str, Any]:
        session = self.session
        first, *further = (
            reader.save(folder, suffix_of(position))
            for position, reader in enumerate(session.readers)
        )
        settings = {"batch_tokens": session.batch_tokens, **first, "further_readers": further}
        answers = {"labels": self.task.labels, "ratings": asdict(self.task).get("ratings")}
        write_json(folder / SETTINGS_FILE, answers | settings)
        (folder / GRAPH_FILE).write_bytes(session.graph)
        return {"parameters": self.parameters}

    @classmethod
    def load(cls, folder: Path, settings: dict[str, Any], allow_code: Path | None) -> Self:
        return cls(Session.load(folder), stored_task(read_json(folder / MANIFEST_FILE)), **settings)


def readers_of(shipped: Model) -> list[Reader]:
    """How a model that runs on an exported graph reads its texts."""
    assert isinstance(shipped.classifier, Exported)
    return shipped.classifier.session.readers
