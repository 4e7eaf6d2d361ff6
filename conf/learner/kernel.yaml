_target_: sentiment_lab.training.learners.kernel.KernelLearner
