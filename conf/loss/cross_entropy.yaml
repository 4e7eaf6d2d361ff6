_target_: sentiment_lab.training.lightning.losses.TaskLoss
label_smoothing: 0.0  # the share of each target that is spread over all classes
