# @package _global_
# Lemmas and phrases; the mean of their Word2Vec vectors into a support vector classifier.
defaults:
  - _tutorial
  - override /dataset: imdb
  - override /tokenizer: lemma
  - override /embedding: word2vec
  - override /model: svc

tokenizer:
  punctuation: false
embedding:
  dim: ${if:${oc.select:embedding.path,null},null,100}  # a file has its own
model:
  C: 1.0
  gamma: 1.0
