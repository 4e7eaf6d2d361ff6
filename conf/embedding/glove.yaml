# GloVe 6B: 50 dimensions, unless dim is 100, 200 or 300.
defaults:
  - _pretrained
  - _self_

_target_: sentiment_lab.embeddings.published.GloVe
