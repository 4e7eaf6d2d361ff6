defaults:
  - gru
  - _self_

space:
  model: lstm
