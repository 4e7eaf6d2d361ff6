# @package _global_
# The model is a whole network, from token ids to logits.
learner:
  _target_: sentiment_lab.training.learners.neural.NeuralLearner
  uses: [model, tokenizer, optimizer, trainer, early_stopping, batch_size, max_length, keep,
    min_count, word_dropout, class_weights]
  adam_lr: 0.01
word_dropout: 0.3
model:
  _partial_: true
