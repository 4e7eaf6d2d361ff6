_target_: sentiment_lab.training.learners.transformer.TransformerLearner
adam_lr: ${if:${model.freeze},0.001,0.0002}
