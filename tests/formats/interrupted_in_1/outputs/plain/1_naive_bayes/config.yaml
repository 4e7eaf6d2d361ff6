choices:
  dataset: file
  model: naive_bayes
  tokenizer: word
  logger: csv
seed: 0
output_dir: /tmp/example/outputs
metric: accuracy
score_test: true
threshold: null
class_weights: null
min_count: 2
learner:
  _target_: sentiment_lab.training.ngrams.NgramLearner
  uses:
  - model
  - tokenizer
  - min_count
  - class_weights
dataset:
  _target_: sentiment_lab.data.dataset.Dataset
  path: /tmp/example/plain.csv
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
logger: {}
model:
  _target_: sentiment_lab.training.ngrams.NaiveBayes
  ngrams: 3
  alpha: 1.0
