_target_: sentiment_lab.training.learners.ngrams.NgramLearner
