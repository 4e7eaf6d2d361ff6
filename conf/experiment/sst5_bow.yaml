# @package _global_
# Five classes of film sentences; one weight per word and class, trained a sentence at a time.
defaults:
  - _tutorial
  - override /dataset: sst5
  - override /tokenizer: whitespace
  - override /model: bow

optimizer:
  lr: 0.001
batch_size: 1
trainer:
  max_epochs: 100
