# Byte-pair encoding, learned from the training texts. Needs the extra "subword".
defaults:
  - _base
  - _self_

_target_: sentiment_lab.text.subword.SubwordTokenizer
size: 8000
