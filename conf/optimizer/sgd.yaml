_target_: sentiment_lab.training.lightning.optimizers.SGD
lr: 0.1
schedule: linear
lazy: true
momentum: 0.0
