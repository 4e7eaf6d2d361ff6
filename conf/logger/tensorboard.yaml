# Event files in each run's folder: tensorboard --logdir outputs
_target_: sentiment_lab.training.loggers.TensorBoard
