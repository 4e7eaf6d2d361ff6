# @package _global_
model:
  _target_: sentiment_lab.models.mean.Mean
  pooling: mean  # max, mean or max_mean
  dropout: 0.2
learner:
  adam_lr: 0.01
