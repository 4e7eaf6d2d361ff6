"""The learner for a frozen encoder under a linear head. It needs few labels, or none."""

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
from sentiment_lab.training.learner import Context, TrainingData
from sentiment_lab.training.learners.pretrained import Frozen, load_encoder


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
            head, penalty = frozen.solve(data, self.class_weights, self.model.penalty)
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

    def _encoder(self, data: TrainingData, context: Context) -> Frozen:
        context.device = choose_device("auto", large=True)
        return load_encoder(self.model, self.max_length, True, data, context)
