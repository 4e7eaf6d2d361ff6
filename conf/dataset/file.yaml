# Your own file or folder, named by dataset.path.
defaults:
  - _base
  - _self_

name: file
