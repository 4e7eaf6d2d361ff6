# 8,530 sentences from film reviews, negative or positive. Needs no download.
defaults:
  - _base
  - _self_

name: rotten_tomatoes
