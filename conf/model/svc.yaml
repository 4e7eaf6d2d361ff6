# @package _global_
defaults:
  - override /learner: kernel

model:
  _target_: sentiment_lab.models.svc.SVC
  C: 1.0
  gamma: 0.5  # the Gaussian kernel's sharpness, in units of 1 / dimensions
