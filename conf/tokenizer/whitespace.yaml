# Whatever stands between spaces.
defaults:
  - _base
  - _self_

_target_: sentiment_lab.text.tokenizers.WhitespaceTokenizer
