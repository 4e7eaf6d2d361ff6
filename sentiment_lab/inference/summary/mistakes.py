"""What a model's run knows of its mistakes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.inference.model import MODEL_FOLDER, Model
from sentiment_lab.runs.predictions import PREDICTIONS_FILE, read_predictions
from sentiment_lab.runs.record import Record
from sentiment_lab.runs.rows import read_seen
from sentiment_lab.scoring.metrics import Floats
from sentiment_lab.scoring.predictions import pooled
from sentiment_lab.scoring.shares import Correction
from sentiment_lab.tasks.task import Task


@dataclass(frozen=True)
class Mistakes:
    """A correction for each of a task's choices, from the answers for validation and test rows."""

    task: Task
    corrections: list[Correction]
    rows: int
    by_proxy: bool  # whether the model has since learned those rows, and others answered them
    learned: NDArray[np.int64] | None  # the hashes of the texts to which it does not apply

    @classmethod
    def of(cls, model: Model) -> Self | None:
        """None for a model that is not in its run's folder, or whose run has no such rows."""
        if not model.folder or model.folder.absolute().name != MODEL_FOLDER:
            return None
        run, task = model.folder.absolute().parent, model.task
        if not (run / PREDICTIONS_FILE).is_file():
            return None
        held = pooled(list(read_predictions(run, model.labels).values()))
        held = held.take(np.unique(held.examples, return_index=True)[1])
        truth = task.choices(task.distributions(held.truth)).argmax(axis=2)
        answered = task.choices(held.probabilities).swapaxes(0, 1)
        corrections, record = list(map(Correction.fit, truth.T, answered)), Record.read(run)
        return cls(
            task, corrections, len(truth), bool(record.refit or record.folds), read_seen(run)
        )

    def usual(self, labels: Floats) -> Floats:
        """`(texts, labels)`: the probabilities that texts with these true labels get on average."""
        pairs = zip(self.corrections, self.task.choices(labels).swapaxes(0, 1), strict=True)
        return self._by_label([own @ correction.means for correction, own in pairs])

    def shares(self, mean: Floats, texts: float) -> Floats:
        """As `Correction.shares`, for each label."""
        pairs = zip(self.corrections, self.task.choices(mean[None])[0], strict=True)
        return self._by_label([correction.shares(own, texts) for correction, own in pairs])

    def _by_label(self, choices: list[Floats]) -> Floats:
        """The labels are all the options of one choice, or the last option of each."""
        labels = len(self.task.labels) // len(choices)
        return np.concatenate([options[:, -labels:] for options in choices], axis=1)
