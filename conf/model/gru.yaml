# @package _global_
model:
  _target_: sentiment_lab.models.gru.GRU
  hidden_size: 64  # per direction
  num_layers: 1
  bidirectional: true
  pooling: max_mean  # last, max, mean or max_mean
  dropout: 0.4
learner:
  adam_lr: 0.005
