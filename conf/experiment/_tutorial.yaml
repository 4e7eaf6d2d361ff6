# @package _global_
# Tutorials use none of the defaults' additions, and a plain optimizer at a constant rate.
metric: accuracy  # that of the published scores
keep: start
min_count: 1
ratio_ngrams: 0
word_dropout: 0.0
vector_dropout: 0.0
optimizer:
  schedule: constant
  lazy: false
