# @package _global_
# Chinese hotel reviews: 50 characters side by side into a deep MLP.
defaults:
  - _tutorial
  - override /dataset: hotel_zh
  - override /tokenizer: char
  - override /model: mlp

dataset:
  test_share: 0.3
  val_share: 0.07  # a tenth of the training share
  split_seed: 666
tokenizer:
  fold_chinese: true  # one model for Traditional and Simplified reviews
max_length: 50
model:
  pooling: flatten
  hidden_sizes: [2048, 1024, 256, 16]
  dropout: 0.0
head:
  sigmoid: true
threshold: 0.5
optimizer:
  lr: 0.002
batch_size: 16
trainer:
  max_epochs: 20
