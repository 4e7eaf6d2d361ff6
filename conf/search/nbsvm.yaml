defaults:
  - naive_bayes
  - _self_

space:
  model: nbsvm
  model.C: tag(log, interval(0.001, 1))
