# @package _global_
# The model is an encoder, between an embedding and a head.
learner:
  _target_: sentiment_lab.training.learners.neural.NeuralLearner
  adam_lr: 0.003
min_count: null  # null is 1, or 2 from two million tokens
model:
  _partial_: true
