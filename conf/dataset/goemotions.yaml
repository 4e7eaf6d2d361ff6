# 54,263 Reddit comments, each with one or more of 28 emotions, with official splits.
defaults:
  - _base
  - _self_

name: goemotions
