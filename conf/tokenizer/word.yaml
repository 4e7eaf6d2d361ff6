# Words, punctuation marks and emoji; single characters in Chinese, Japanese or Thai.
defaults:
  - _base
  - _self_

_target_: sentiment_lab.text.tokenizers.WordTokenizer
