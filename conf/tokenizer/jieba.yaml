# Chinese words. Needs the extra "chinese".
defaults:
  - _base
  - _self_

_target_: sentiment_lab.text.tokenizers.JiebaTokenizer
