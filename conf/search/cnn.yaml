defaults:
  - _network
  - _self_

space:
  model: cnn
  model.kernel_sizes: [[1, 3, 5], [1, 2, 3], [2, 3, 4], [3, 4, 5]]
  model.num_filters: range(50, 201, 25)
  model.pooling: [max, max_mean]
