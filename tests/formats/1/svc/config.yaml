choices:
  dataset: file
  model: svc
  tokenizer: word
  embedding: random
  logger: csv
seed: 0
output_dir: /tmp/saved/outputs
metric: accuracy
score_test: true
threshold: null
class_weights: null
min_count: 2
learner:
  _target_: sentiment_lab.training.kernel.KernelLearner
  uses:
  - model
  - tokenizer
  - embedding
  - min_count
  - class_weights
dataset:
  _target_: sentiment_lab.data.dataset.Dataset
  path: /tmp/saved/reviews.csv
  val_path: null
  test_path: null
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
logger: {}
model:
  _target_: sentiment_lab.training.kernel.SVC
  C: 1.0
  gamma: 0.5
