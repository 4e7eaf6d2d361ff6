space:
  model: transformer
  optimizer.lr: tag(log, interval(0.00004, 0.0002))
  batch_size: [16, 32]
  model.dropout: [0.0, 0.1]
