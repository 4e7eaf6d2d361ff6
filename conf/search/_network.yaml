# What the spaces of all networks share.
space:
  optimizer.lr: tag(log, interval(0.001, 0.02))
  batch_size: [32, 64, 128]
  word_dropout: interval(0, 0.5)
  vector_dropout: interval(0, 0.6)
  model.dropout: interval(0, 0.7)
