space:
  model: svc
  model.C: tag(log, interval(0.1, 30))
  model.gamma: tag(log, interval(0.03, 3))
