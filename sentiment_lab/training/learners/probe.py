"""The learner for a frozen encoder under a linear head. It needs few labels, or none."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from sentiment_lab.models.classifier import Classifier, Outputs
from sentiment_lab.models.devices import choose_device
from sentiment_lab.models.probe import Probe
from sentiment_lab.models.transformer import TransformerClassifier
from sentiment_lab.settings import Count
from sentiment_lab.tasks.task import ClassWeights
from sentiment_lab.training.budget import time_to_train
from sentiment_lab.training.learner import TEXTS_TIMED, Context, Deadline, TrainingData
from sentiment_lab.training.learners.pretrained import Frozen, load_encoder

_TEXTS_AT_ONCE = 512


@dataclass(frozen=True)
class ProbeLearner:
    """Fits `model=probe`."""

    model: Probe
    max_length: Count | None  # None is what the encoder's card prescribes, up to 256
    class_weights: ClassWeights

    depends_on_seed: ClassVar[bool] = False
    needs_labels: ClassVar[bool] = False
    logistic: ClassVar[bool] = True

    def fit(self, data: TrainingData, context: Context) -> TransformerClassifier:
        with context.stage("prepare"):
            frozen = self._encoder(data, context)
        inputs = f"{frozen.name}, frozen", "with its own tokens"
        context.describe(*inputs, parameters=frozen.blank.parameters)
        with context.stage("fit"):
            head, penalty = frozen.solve(
                self._fewer(frozen, data, context), self.class_weights, self.model.penalty
            )
        if penalty and not self.model.penalty:
            context.choose("model.penalty", penalty)
        # Weighing a class adds the weight's logarithm to its log-odds.
        shift = np.log(data.task.class_weights(self.class_weights))
        classifier = frozen.with_head(replace(head, bias=head.bias - shift))
        classifier.move(context.device)
        return classifier

    def recall(self, classifier: Classifier, data: TrainingData, texts: Sequence[str]) -> Outputs:
        """As `Recalls` has it."""
        assert isinstance(classifier, TransformerClassifier)
        return self._encoder(data, Context(quiet=True)).outputs(classifier, texts)

    def _fewer(self, frozen: Frozen, data: TrainingData, context: Context) -> TrainingData:
        """With as many training rows as `model.max_rows` and the deadline allow."""
        rows = np.random.default_rng(0).permutation(len(data.train))[: self.model.max_rows]
        if context.deadline and len(data.val):  # rows too few to spare any take no time
            texts = [data.train.texts[row] for row in rows]
            if (encoded := _encode_in_time(frozen, texts, context.deadline)) < len(rows):
                rows = rows[: context.choose("model.max_rows", encoded)]
                context.say(f"The budget held it to {encoded:,} of the training rows.")
        return replace(data, train=data.train.take(np.sort(rows)))

    def _encoder(self, data: TrainingData, context: Context) -> Frozen:
        context.device = choose_device("auto", large=True)
        return load_encoder(self.model, self.max_length, True, data, context)


def _encode_in_time(frozen: Frozen, texts: list[str], deadline: Deadline) -> int:
    """Put the first texts into the cache for as long as there is time, and say how many."""
    started, done = time.monotonic(), 0
    sample = frozen.blank.encode(texts[:TEXTS_TIMED])
    runner = replace(frozen.blank.runner, network=frozen.quick)
    # Test is scored by the saved model, in full precision, which can take twice as long.
    deadline = replace(deadline, texts=deadline.texts * 3 // 2)
    end = started + time_to_train(runner, sample, frozen.quick.output_dim, deadline)
    while done < len(texts) and (not done or time.monotonic() < end):
        done += len(frozen.vectors(texts[done : done + _TEXTS_AT_ONCE]))
    return done
