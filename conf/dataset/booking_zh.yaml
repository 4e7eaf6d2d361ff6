# Hotel reviews in Traditional Chinese. Needs dataset.path; offers group_column=hotel.
defaults:
  - _base
  - _self_

name: booking_zh
