# @package _global_
# All 50,000 IMDB reviews split anew; frozen GloVe into one forward LSTM.
defaults:
  - _tutorial
  - override /dataset: imdb
  - override /embedding: glove
  - override /model: lstm

dataset:
  resplit: true
  test_share: 0.2
  val_share: 0.08  # a tenth of the training share
tokenizer:
  punctuation: false
max_length: 250
embedding:
  freeze: true
model:
  hidden_size: 64
  bidirectional: false
  pooling: last
  dropout: 0.5
head:
  hidden_sizes: [32]
optimizer:
  lr: 5.0e-5
batch_size: 100
trainer:
  max_epochs: 10
