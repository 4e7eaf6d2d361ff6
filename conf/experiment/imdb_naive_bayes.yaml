# @package _global_
# A bag of words into Naive Bayes.
defaults:
  - _tutorial
  - override /dataset: imdb
  - override /model: naive_bayes

model:
  ngrams: 1
