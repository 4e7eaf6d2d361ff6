_target_: sentiment_lab.training.optimizers.Adam
lr: 0.005
schedule: linear  # up for a tenth of training, then down to zero; or constant
lazy: true  # step only the embedding rows of the words in each batch
