# @package _global_
# Three classes of tweets; one small convolution, trained a tweet at a time.
defaults:
  - _tutorial
  - override /dataset: tweets
  - override /tokenizer: whitespace
  - override /optimizer: sgd
  - override /model: cnn

embedding:
  dim: 10
  scale: 1.0
model:
  kernel_sizes: [3]
  num_filters: 10
  stride: 1
  padding: 1
  pooling: mean
  dropout: 0.0
optimizer:
  lr: 0.1
batch_size: 1
trainer:
  max_epochs: 10
