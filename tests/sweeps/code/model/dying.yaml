# @package _global_
defaults:
  - override /learner: ngrams

model:
  _target_: dying.Dying
  ngrams: 1
  alpha: 1.0
