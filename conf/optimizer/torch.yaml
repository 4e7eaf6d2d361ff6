# Any optimizer of torch.optim, or of your own, under a schedule.
_target_: sentiment_lab.training.lightning.optimizers.TorchOptimizer
algorithm:
  _target_: torch.optim.Adam
  _partial_: true
lr: ${learner.adam_lr}
schedule: linear
lazy: false  # true needs one that takes sparse gradients, as SGD and Adagrad do
