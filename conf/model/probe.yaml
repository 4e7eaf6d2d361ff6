# @package _global_
# A frozen pretrained encoder under a linear head. Needs the extra "transformer".
defaults:
  - override /learner: probe

model:
  _target_: sentiment_lab.models.probe.Probe
  name: null  # on the Hugging Face Hub, or a folder; null is a small English or multilingual one,
  # and large is a larger one
  revision: null  # a commit, branch or tag on the Hub; null is the newest
  prefix: null  # goes before each text; null is what the encoder's card prescribes
  penalty: null  # on the head's weights; null is 1, or chosen among a thousand rows or more
  max_rows: null  # learns from only so many of the training rows, drawn at random
max_length: null  # what the encoder's card prescribes, up to 256
