"""A source's rows with a model's answers beside them, a batch at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from sentiment_lab.data.readers.batch import Batch
from sentiment_lab.inference.explanation import Influence
from sentiment_lab.inference.inputs import Input, Kinds
from sentiment_lab.inference.model import Model, Prediction
from sentiment_lab.inference.outputs import Table
from sentiment_lab.terminal import progress, say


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
                step = 8 if self.explain else len(texts)  # explaining is slow: keep the bar moving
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

    def table(self) -> Table:
        """The source's columns and then the answers, which are worked out as they are read."""
        added = self._added()

        def batches() -> Iterator[Batch]:
            for batch, predictions in self:
                answers = dict(zip(added, self._answers(predictions), strict=True))
                yield replace(batch, columns=batch.columns | answers)

        return Table(self.source.columns | added, batches(), self.source.rows, "predictions")

    def _added(self) -> dict[str, Kinds]:
        """The new columns, numbered if the source has been labelled before."""
        kinds: dict[str, Kinds] = {"predicted": {str}}
        kinds |= {f"p_{label}": {float} for label in self.model.labels}
        if self.explain:
            kinds["explanation"] = {Influence}
        ends = (f"_{n}" if n > 1 else "" for n in count(1))
        choices = ({name + end: kind for name, kind in kinds.items()} for end in ends)
        return next(choice for choice in choices if self.source.columns.keys().isdisjoint(choice))

    def _answers(self, predictions: list[Prediction]) -> list[list[Any]]:
        columns: list[list[Any]] = [[one["label"] for one in predictions]]
        for label in self.model.labels:
            columns.append([one["probabilities"][label] for one in predictions])
        if self.explain:
            columns.append([one["explanation"] for one in predictions])
        return columns
