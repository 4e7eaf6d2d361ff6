# @package _global_
# The model is a whole network, from token ids to logits.
learner:
  _target_: sentiment_lab.training.learners.neural.NeuralLearner
  without: [embedding, head, vector_dropout, ratio_ngrams]
  adam_lr: 0.01
word_dropout: 0.3
model:
  _partial_: true
