defaults:
  - _self_
  - learner: encoder
  - dataset: rotten_tomatoes
  - tokenizer: word
  - embedding: random
  - optimizer: adam
  - loss: cross_entropy
  - callbacks: null
  - logger: csv
  - model: cnn
  - experiment: null
  - search: null

seed: 0  # initial weights and batch order; dataset.split_seed moves the split
output_dir: outputs
metric: null  # ranks epochs and runs; null is macro_f1 for lopsided classes, else accuracy
score_test: true
refit: false  # true fits again on all labelled rows once the scores are taken, and saves that model
threshold: null  # with two classes, the probability from which a text is positive
teacher: null  # a run's folder; a network then learns from that run's answers
made_up_texts: 60000  # at most so many are made from the real ones, for the teacher to answer
tags: []  # these two are kept in the record, and never change a result
notes: null

# A run keeps only those of the following that are arguments of its learner's class.
class_weights: null  # or balanced
min_count: 2  # a rarer word or n-gram is unknown
max_length: 512
keep: ends  # of a longer text: both ends, or the start
batch_size: 64
ratio_ngrams: 3  # networks also read the log-count ratios of n-grams up to this size; 0 for none
word_dropout: 0.2
vector_dropout: 0.2
callbacks: {}  # Lightning callbacks, by name

head:
  _target_: sentiment_lab.models.network.Head
  hidden_sizes: []
  sigmoid: false

early_stopping:
  _target_: sentiment_lab.training.learners.network.Patience
  patience: 4

trainer:  # takes every argument of Lightning's Trainer
  _target_: pytorch_lightning.Trainer
  _partial_: true
  max_epochs: null  # null follows the number of training rows
  accelerator: auto
  devices: 1
  precision: 32-true  # null is bf16-mixed where the hardware has it
  num_sanity_val_steps: 0
  enable_model_summary: false
