choices:
  dataset: file
  model: ensemble
learner:
  _target_: sentiment_lab.training.ensemble.EnsembleLearner
  uses:
  - model
model:
  _target_: sentiment_lab.training.ensemble.Candidates
  runs:
  - /tmp/saved/outputs/2027-01-02_054105_reviews_cnn
  - /tmp/saved/outputs/2027-01-02_054106_reviews_gru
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
threshold: null
output_dir: /tmp/saved/ensemble
seed: 0
metric: accuracy
score_test: true
logger: {}
