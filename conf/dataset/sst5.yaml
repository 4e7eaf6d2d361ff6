# 11,855 sentences from film reviews in five classes, with official splits.
defaults:
  - _base
  - _self_

name: sst5
