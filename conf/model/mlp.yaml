_target_: sentiment_lab.models.mlp.MLP
hidden_sizes: [128]
pooling: max_mean  # max, mean, max_mean, or flatten for all the vectors side by side
length: ${max_length}  # what flatten pads every text to
dropout: 0.4
