_target_: sentiment_lab.training.learners.probe.ProbeLearner
