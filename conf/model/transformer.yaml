# @package _global_
# A pretrained encoder with its own tokenizer. Needs the extra "transformer".
defaults:
  - override /learner: transformer

model:
  _target_: sentiment_lab.models.transformer.Transformer
  name: null  # on the Hugging Face Hub, or a folder; null is a small English or multilingual one,
  # and large is a larger one
  revision: null  # a commit, branch or tag on the Hub; null is the newest
  prefix: null  # goes before each text; null is what the encoder's card prescribes
  freeze: false  # true encodes each text once, and trains only a linear layer
  frozen_layers: null  # how many of the lowest stay as they are; null is 7 of 12
  dropout: 0.0  # within the encoder
batch_size: 32
max_length: null  # what the encoder's card prescribes, up to 256
trainer:
  precision: null
