defaults:
  - gru
  - _self_

_target_: sentiment_lab.models.recurrent.LSTM
