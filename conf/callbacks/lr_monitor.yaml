# Adds the learning rate at the start of each epoch to metrics.csv.
lr_monitor:
  _target_: pytorch_lightning.callbacks.LearningRateMonitor
  logging_interval: epoch
