choices:
  dataset: file
  model: gru
  tokenizer: word
  embedding: random
  optimizer: adam
  logger: csv
seed: 0
output_dir: /tmp/example/outputs
metric: accuracy
score_test: true
threshold: null
class_weights: null
min_count: null
max_length: 512
keep: ends
batch_size: 64
ratio_ngrams: 1
word_dropout: 0.2
vector_dropout: 0.2
head:
  _target_: sentiment_lab.models.network.Head
  hidden_sizes: []
  sigmoid: false
early_stopping:
  _target_: sentiment_lab.training.regimen.Patience
  patience: 4
trainer:
  _target_: pytorch_lightning.Trainer
  _partial_: true
  max_epochs: 4
  accelerator: auto
  devices: 1
  precision: 32-true
  num_sanity_val_steps: 0
  enable_model_summary: false
learner:
  _target_: sentiment_lab.training.neural.NeuralLearner
  uses:
  - model
  - tokenizer
  - embedding
  - head
  - optimizer
  - trainer
  - early_stopping
  - batch_size
  - max_length
  - keep
  - min_count
  - ratio_ngrams
  - word_dropout
  - vector_dropout
  - class_weights
  adam_lr: 0.005
model:
  _partial_: true
  _target_: sentiment_lab.models.recurrent.GRU
  hidden_size: 2
  num_layers: 1
  bidirectional: true
  pooling: max_mean
  dropout: 0.4
dataset:
  _target_: sentiment_lab.data.dataset.Dataset
  path: /tmp/example/retweets.csv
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
embedding:
  _target_: sentiment_lab.embeddings.sources.Embedding
  dim: 4
  freeze: false
  scale: 0.1
optimizer:
  _target_: sentiment_lab.training.optimizers.Adam
  lr: 0.005
  schedule: linear
  lazy: true
logger: {}
