"""Linear baselines over word n-grams. Nothing here imports torch."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sentiment_lab.models.ngrams import NgramClassifier, NgramModel
from sentiment_lab.settings import Count
from sentiment_lab.text.ngrams import Ngrams
from sentiment_lab.text.tokenizers import Tokenizer
from sentiment_lab.text.vocabulary import Vocabulary
from sentiment_lab.training.learner import ClassWeights, Context, TrainingData, read_training_texts


@dataclass(frozen=True)
class NgramLearner:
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
            weights, bias = self.model.solve(
                ngrams.presence(tokens), data.train.targets, data.class_weights(self.class_weights)
            )
        weights, bias = (np.ascontiguousarray(part, np.float32) for part in (weights, bias))
        return NgramClassifier(tokenizer, vocabulary, ngrams, weights, bias)
