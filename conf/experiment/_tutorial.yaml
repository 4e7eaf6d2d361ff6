# @package _global_
# Tutorials use none of the defaults' regularisers, and a plain optimizer at a constant rate.
keep: start
min_count: 1
word_dropout: 0.0
optimizer:
  schedule: constant
  lazy: false
