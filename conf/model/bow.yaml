# @package _global_
defaults:
  - override /learner: network

model:
  _target_: sentiment_lab.models.bow.BagOfWords
