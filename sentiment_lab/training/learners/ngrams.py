"""Linear baselines over word n-grams. Nothing here imports torch."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sentiment_lab.data.targets import Targets
from sentiment_lab.models.ngrams import NgramClassifier, NgramModel
from sentiment_lab.settings import Count
from sentiment_lab.tasks.task import ClassWeights, Linear, Task
from sentiment_lab.text.ngrams import Ngrams, count_by_class
from sentiment_lab.text.tokenizers import Tokenizer
from sentiment_lab.text.vocabulary import Vocabulary
from sentiment_lab.training.learner import (
    Context,
    TrainingData,
    read_training_texts,
    tokens_in_words,
)


@dataclass(frozen=True)
class NgramLearner:
    """Fits `model=naive_bayes` and `model=nbsvm`."""

    model: NgramModel
    tokenizer: Tokenizer
    min_count: Count
    class_weights: ClassWeights

    depends_on_seed: ClassVar[bool] = False

    def fit(self, data: TrainingData, context: Context) -> NgramClassifier:
        with context.stage("prepare"):
            tokenizer, tokens = read_training_texts(self.tokenizer, data)
            vocabulary = Vocabulary.of(tokens, self.min_count)
            tokens = vocabulary.encode(tokens)
        with context.stage("fit"):
            ngrams = Ngrams.of(tokens, self.model.ngrams, self.min_count)
            inputs = tokens_in_words(tokenizer), f"n-grams up to {self.model.ngrams}", "no vectors"
            context.describe(*inputs, parameters=(len(ngrams) + 1) * len(data.task.labels))
            present = ngrams.presence(tokens)

            def solve(task: Task, classes: Targets) -> Linear:
                counts = data.task.comparable(count_by_class(present, classes, len(task.labels)))
                weights = task.class_weights(self.class_weights)
                return self.model.solve(present, counts, classes, weights)

            weights, bias = data.task.solve(solve, data.train.targets)
        weights, bias = (np.ascontiguousarray(part, np.float32) for part in (weights, bias))
        return NgramClassifier(tokenizer, vocabulary, ngrams, weights, bias)
