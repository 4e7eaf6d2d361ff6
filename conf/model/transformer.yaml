# @package _global_
# A pretrained encoder with its own tokenizer. Needs the extra "transformer".
defaults:
  - override /learner: transformer

model:
  _target_: sentiment_lab.models.transformer.Transformer
  name: null  # on the Hugging Face Hub, or a folder; null is a small English or multilingual one
  freeze: false  # true encodes each text once, and trains only a linear layer
  dropout: 0.0  # within the encoder
batch_size: 32
max_length: 256
trainer:
  precision: null
