# 50,000 film reviews with an official test half. Validation is drawn by film.
defaults:
  - _base
  - _self_

name: imdb
