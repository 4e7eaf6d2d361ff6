"""A source's rows with a model's answers beside them, a batch at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

from sentiment_lab.data.readers.batch import Batch
from sentiment_lab.inference.inputs import Input
from sentiment_lab.inference.model import Model, Prediction
from sentiment_lab.terminal import progress


@dataclass(frozen=True)
class Labelling:
    """Iterates over each batch of the source with the model's predictions for it."""

    model: Model
    source: Input
    explain: bool = False

    def __iter__(self) -> Iterator[tuple[Batch, list[Prediction]]]:
        total = self.source.rows
        with progress(total=total, desc="Labelling", unit=" texts", unit_scale=True) as bar:
            for batch in self.source.batches:
                texts, predictions = self.source.texts(batch), []
                step = 8 if self.explain else len(texts)  # explaining is slow: keep the bar moving
                for start in range(0, len(texts), step):
                    predictions += self.model.predict(texts[start : start + step], self.explain)
                    bar.update(len(predictions) - start)
                bar.clear()  # the answers may go to the same terminal
                yield batch, predictions

    @cached_property
    def added(self) -> list[str]:
        """The new columns' names, numbered if the source has been labelled before."""
        names = ["predicted", *(f"p_{label}" for label in self.model.labels)]
        if self.explain:
            names.append("explanation")
        choices = ([f"{name}_{n}" if n > 1 else name for name in names] for n in count(1))
        return next(choice for choice in choices if self.source.columns.keys().isdisjoint(choice))

    @property
    def header(self) -> list[str]:
        """The names of an output file's columns."""
        return [*self.source.columns, *self.added]

    def answers(self, predictions: list[Prediction]) -> list[list[Any]]:
        """The values of the `added` columns."""
        columns: list[list[Any]] = [[one["label"] for one in predictions]]
        for label in self.model.labels:
            columns.append([one["probabilities"][label] for one in predictions])
        if self.explain:
            columns.append([one["explanation"] for one in predictions])
        return columns

    def tables(self) -> Iterator[list[list[Any]]]:
        """Each batch as the columns of `header`, in Python's own types."""
        for batch, predictions in self:
            yield [*map(batch.values, self.source.columns), *self.answers(predictions)]
