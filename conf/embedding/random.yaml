_target_: sentiment_lab.embeddings.sources.Embedding
dim: 100
freeze: false
scale: 0.1  # the standard deviation of the values
