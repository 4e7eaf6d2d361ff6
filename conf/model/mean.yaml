_target_: sentiment_lab.models.mean.Mean
pooling: mean  # max, mean or max_mean
dropout: 0.2
