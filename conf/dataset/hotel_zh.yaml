# 7,766 hotel reviews in Simplified Chinese, two thirds of them positive.
defaults:
  - _base
  - _self_

name: hotel_zh
