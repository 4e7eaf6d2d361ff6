defaults:
  - _network
  - _self_

space:
  model: gru
  model.hidden_size: range(32, 129, 16)
  model.pooling: [max_mean, max, mean, last]
