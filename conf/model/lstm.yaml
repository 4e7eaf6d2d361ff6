# @package _global_
defaults:
  - gru
  - _self_

model:
  _target_: sentiment_lab.models.lstm.LSTM
