# @package _global_
# Lemmas and phrases; their frozen Word2Vec vectors into a GRU.
defaults:
  - _tutorial
  - override /dataset: imdb
  - override /tokenizer: lemma
  - override /embedding: word2vec
  - override /model: gru

tokenizer:
  punctuation: false
max_length: 512
embedding:
  dim: ${if:${oc.select:embedding.path,null},null,100}  # a file has its own
  freeze: true
model:
  hidden_size: 64
  bidirectional: false
  pooling: last
  dropout: 0.0
head:
  sigmoid: true
optimizer:
  lr: 0.001
batch_size: 32
trainer:
  max_epochs: 10
