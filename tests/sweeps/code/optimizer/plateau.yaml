defaults:
  - torch

algorithm:
  _target_: own_parts.Momentum
schedule:
  _target_: own_parts.NeverContent
  _partial_: true
