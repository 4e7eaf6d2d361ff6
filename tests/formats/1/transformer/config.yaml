choices:
  dataset: file
  model: transformer
  tokenizer: word
  optimizer: adam
  logger: csv
seed: 0
output_dir: /tmp/saved/outputs
metric: accuracy
score_test: true
threshold: null
class_weights: null
max_length: 256
batch_size: 32
early_stopping:
  _target_: sentiment_lab.training.regimen.Patience
  patience: 4
trainer:
  _target_: pytorch_lightning.Trainer
  _partial_: true
  max_epochs: 3
  accelerator: auto
  devices: 1
  precision: 32-true
  num_sanity_val_steps: 0
  enable_model_summary: false
learner:
  _target_: sentiment_lab.training.transformer.TransformerLearner
  uses:
  - model
  - optimizer
  - trainer
  - early_stopping
  - batch_size
  - max_length
  - class_weights
  adam_lr: 0.0001
dataset:
  _target_: sentiment_lab.data.dataset.Dataset
  path: /tmp/saved/reviews.csv
  val_path: null
  test_path: null
  unlabelled_path: null
  encoding: utf-8
  delimiter: null
  header: null
  sheet: null
  text_column: null
  label_column: null
  group_column: null
  label_map: null
  positive_label: null
  val_share: 0.1
  test_share: 0.1
  split_seed: 0
  resplit: false
  folds: null
  fold: 0
  limit: null
  name: file
tokenizer:
  lowercase: true
  markup: false
  punctuation: true
  fold_chinese: false
  stop_words: []
  _target_: sentiment_lab.text.tokenizers.WordTokenizer
optimizer:
  _target_: sentiment_lab.training.optimizers.Adam
  lr: 0.01
  schedule: linear
  lazy: true
logger: {}
model:
  _target_: sentiment_lab.training.transformer.Transformer
  name: /tmp/saved/encoder
  freeze: false
  dropout: 0.0
