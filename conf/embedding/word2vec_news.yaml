# The Google News vectors: 300 dimensions, a download of 1.7 GB.
defaults:
  - _pretrained
  - _self_

_target_: sentiment_lab.embeddings.published.GoogleNews
