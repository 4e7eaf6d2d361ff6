# Trained on the training and unlabelled texts, unless path is set; 200 dimensions, unless dim is.
defaults:
  - _pretrained
  - _self_

_target_: sentiment_lab.embeddings.word2vec.Word2Vec
algorithm: skipgram  # or cbow
window: 8
negative: 5  # 0 uses hierarchical softmax
subsample: 1.0e-4
min_count: 2
lr: 0.025
epochs: null  # null: 5 for a large corpus, up to 30 for a small one
seed: 1
