# Keeps Lightning's checkpoint of the last epoch, in checkpoints/ of the run's folder.
checkpoint:
  _target_: pytorch_lightning.callbacks.ModelCheckpoint
  monitor: null  # or such as val_loss, to keep the best
