# 14,640 tweets to US airlines: negative, neutral or positive.
defaults:
  - _base
  - _self_

name: tweets
text_column: text
label_column: airline_sentiment
