# What Hydra's launcher hands to each job: its position in the saved plan.
defaults:
  - _self_
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

job: null

hydra:
  output_subdir: null
  sweep:
    subdir: .
  job:
    name: sentiment_lab
    chdir: false
