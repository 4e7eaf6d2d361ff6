# Dictionary forms, with learned phrases such as machine_learning. Needs the extra "lemma".
defaults:
  - _base
  - _self_

_target_: sentiment_lab.text.lemma.LemmaTokenizer
language: en
phrases: true
phrase_min_count: 10
phrase_threshold: 0.5  # from 0 to 1: how tightly two words must be bound
