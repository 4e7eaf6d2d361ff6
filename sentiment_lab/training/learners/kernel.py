"""Mean word vectors into a support vector classifier. Nothing here imports torch."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.targets import Targets
from sentiment_lab.embeddings.sources import Embedding
from sentiment_lab.models.classifier import one_against_rest
from sentiment_lab.models.svc import SVC, KernelClassifier, mean_vectors
from sentiment_lab.settings import Count
from sentiment_lab.tasks.task import ClassWeights, Linear, Task
from sentiment_lab.text.tokenizers import Tokenizer
from sentiment_lab.training.learner import (
    Context,
    TrainingData,
    embed,
    read_training_texts,
    tokens_in_words,
    vectors_in_words,
)


@dataclass(frozen=True)
class KernelLearner:
    """Fits `model=svc`."""

    model: SVC
    tokenizer: Tokenizer
    embedding: Embedding
    min_count: Count
    class_weights: ClassWeights

    @property
    def depends_on_seed(self) -> bool:
        return type(self.embedding) is Embedding  # only random vectors do

    def fit(self, data: TrainingData, context: Context) -> KernelClassifier:
        with context.stage("prepare"):
            tokenizer, tokens = read_training_texts(self.tokenizer, data)
            matrix = embed(self.embedding, tokenizer, tokens, self.min_count, data, context)
        inputs = tokens_in_words(tokenizer), vectors_in_words(self.embedding, matrix)
        context.describe(*inputs, parameters=matrix.vectors.size)
        with context.stage("fit"):
            vectors = matrix.vectors
            means = mean_vectors(vectors, matrix.vocabulary.encode(tokens))
            centre, spread = means.mean(axis=0), means.std(axis=0).clip(1e-6)
            points, gamma = (means - centre) / spread, self.model.gamma / means.shape[1]
            solve = partial(self._solve, points, gamma)
            weights, bias = data.task.solve(solve, data.train.targets)
        used = weights.any(axis=1)
        return KernelClassifier(
            tokenizer,
            matrix.vocabulary,
            vectors,
            centre,
            spread,
            points[used],
            weights[used],
            bias,
            gamma,
        )

    def _solve(self, points: NDArray[Any], gamma: float, task: Task, labels: Targets) -> Linear:
        """A weight for each training row's kernel."""
        from sklearn import svm

        classes, row_weights = len(task.labels), task.class_weights(self.class_weights)[labels]
        weights = np.zeros((len(points), classes), np.float32)
        bias = np.zeros(classes, np.float32)
        for label in one_against_rest(classes):
            machine = svm.SVC(C=self.model.C, gamma=gamma, cache_size=800)
            machine.fit(points, labels == label, sample_weight=row_weights)
            weights[machine.support_, label] = machine.dual_coef_[0]
            bias[label] = machine.intercept_[0]
        return weights, bias
