"""A source's rows with a model's answers beside them, a batch at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from operator import itemgetter
from typing import Any

import numpy as np

from sentiment_lab.data.readers.batch import Batch
from sentiment_lab.inference.explanation import Influence
from sentiment_lab.inference.inputs import Input
from sentiment_lab.inference.model import Model, Prediction
from sentiment_lab.inference.outputs import Table
from sentiment_lab.terminal import progress, say

Column = tuple[Any, Callable[[Prediction], Any]]  # the kind of its cells, and how to get one

_KINDS = {"label": str, "labels": list[str]}


@dataclass(frozen=True)
class Labelling:
    """Iterates over each batch of the source with the model's predictions for it."""

    model: Model
    source: Input
    explain: bool = False

    def __iter__(self) -> Iterator[tuple[Batch, list[Prediction]]]:
        total, withheld = self.source.rows, 0
        with progress(total=total, desc="Labelling", unit=" texts", unit_scale=True) as bar:
            for batch in self.source.batches:
                texts, predictions = self.source.texts(batch), []
                step = (
                    512 if self.explain else len(texts)
                )  # explaining is slow: keep the bar moving
                for start in range(0, len(texts), step):
                    predictions += self.model.predict(texts[start : start + step], self.explain)
                    bar.update(len(predictions) - start)
                bar.clear()  # the answers may go to the same terminal
                yield batch, predictions
                withheld += (
                    sum(None in one.values() for one in predictions) if self.model.sure else 0
                )
        if self.model.sure:
            say(f"Texts left without a label, as less sure than {self.model.sure:g}: {withheld:,}")

    @property
    def fields(self) -> list[str]:
        """The keys that the model's task gives a prediction, the answer's first."""
        return list(self.model.task.fields(np.empty((0, len(self.model.labels)))))

    def table(self) -> Table:
        """The source's columns and then the answers, which are worked out as they are read."""
        added = self._added()

        def batches() -> Iterator[Batch]:
            for batch, predictions in self:
                answers = {name: list(map(cell, predictions)) for name, (_, cell) in added.items()}
                yield replace(batch, columns=batch.columns | answers)

        kinds = {name: {kind} for name, (kind, _) in added.items()}
        return Table(self.source.columns | kinds, batches(), self.source.rows, "predictions")

    def _added(self) -> dict[str, Column]:
        """The new columns, numbered if the source has been labelled before."""
        answer, *numbers = self.fields
        taken = self.source.columns.keys()
        columns: dict[str, Column] = {"predicted": (_KINDS[answer], itemgetter(answer))}
        for label in self.model.labels:
            columns[f"p_{label}"] = float, partial(_probability, label)
        if self.explain:
            columns["explanation"] = Influence, itemgetter("explanation")
            if self.model.sure or answer != "label":
                columns["explained"] = str, itemgetter("explained")
        for key in numbers:  # many a file of reviews has a `score` of its own
            columns[f"predicted_{key}" if key in taken else key] = float, itemgetter(key)
        ends = (f"_{n}" if n > 1 else "" for n in count(1))
        choices = ({name + end: column for name, column in columns.items()} for end in ends)
        return next(choice for choice in choices if taken.isdisjoint(choice))


def _probability(label: str, prediction: Prediction) -> float:
    return prediction["probabilities"][label]
