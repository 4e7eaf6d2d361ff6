space:
  model: transformer
  optimizer.lr: tag(log, interval(0.00005, 0.0004))
  batch_size: [16, 32]
  model.dropout: [0.0, 0.1]
