# @package _global_
defaults:
  - override /learner: ngrams

model:
  _target_: sentiment_lab.models.nbsvm.NBSVM
  ngrams: 3  # the longest, in tokens
  alpha: 1.0  # added to every count
  C: 0.01
