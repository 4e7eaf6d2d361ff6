_target_: sentiment_lab.training.lightning.optimizers.AdamW
lr: ${learner.adam_lr}
schedule: linear
lazy: true
weight_decay: 0.01
