space:
  model: naive_bayes
  model.ngrams: range(1, 5)
  model.alpha: tag(log, interval(0.05, 10))
  min_count: range(1, 4)
