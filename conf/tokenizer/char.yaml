# Characters, each with its marks.
defaults:
  - _base
  - _self_

_target_: sentiment_lab.text.tokenizers.CharTokenizer
